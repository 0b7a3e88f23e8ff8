"""Splitting a paragraph into sentences, and putting their translations together again."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import sentencex

from bt_hf.corpus.abbreviations import ends_sentence, is_whole_word, opens_sentence
from bt_hf.corpus.repair import matches
from bt_hf.corpus.spans import find_spans
from bt_hf.recipe.languages import base, script

FULL_STOPS = "。！？｡।॥؟۔։።፧៕។།"  # besides . ! and ?
_MAY_HOLD_TWO = re.compile(rf"[.!?…{FULL_STOPS}](?:\W{{0,3}}\s\S|[A-Z<\u3040-\u9fff]|(?<![.!?…]).)")
# Ends that sentencex passes over: an ellipsis, "etc.", and in most languages a stop before a small letter.
_OTHER_ENDS = re.compile(r"[….] (?:(?<=… )(?=\w)|(?<=\w{3}\. )(?=[^\W\dA-Z])|(?<= etc\. | usw\. ))")
_CLOSING_TAGS = re.compile(r"(?:</[^<>]{1,40}>)+\s*")
_LAST_WORD = re.compile(r"([^\s(\[„“\"'«»‘>]*)\.\s*$")
_FIRST_WORD = re.compile(r"(?:<[^<>]*>|[\W_])*+(\w*)")
_CONTEXT = 40  # characters on either side of a cut
_LETTER = re.compile(r"[^\W\d_]")
_MIN_WORDS_WITHOUT_A_CAPITAL = 3

_NO_SPACE_BETWEEN_SENTENCES = {"Hans", "Hant", "Jpan"}
# Thai and Lao have no full stop. A space ends a sentence or a clause, so long lines are cut at spaces.
_NO_FULL_STOP = {"Thai", "Laoo"}
_LONG_WITHOUT_STOP = 300
_CLAUSES = re.compile(r"\S.{0,200}(?= |$)|\S+")


def split_sentences(text: str, language: str) -> list[str]:
    """A line's sentences, which together hold all its text. A single sentence comes back as it is."""
    if len(text) > _LONG_WITHOUT_STOP and script(language) in _NO_FULL_STOP:
        cuts = [clause.start() for clause in _CLAUSES.finditer(text)][1:]
    elif _MAY_HOLD_TWO.search(text):
        cuts = list(_sentence_starts(text, base(language)))
    else:
        return [text]
    # The search is slow, and only a span in brackets, or a Windows path, can hold a space.
    if any(text[cut - 1] != " " for cut in cuts) or "<" in text or "{" in text or "\\" in text:
        inside_spans = {place for span in find_spans(text) for place in range(span.start + 1, span.end)}
        cuts = [cut for cut in cuts if cut not in inside_spans]
    if not cuts:
        return [text]
    return [text[start:stop].strip() for start, stop in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def split_paragraphs(lines: pa.Array | pa.ChunkedArray, language: str) -> dict[int, list[str]]:
    """By row, the sentences of each line that has several. The other lines are passed over all at once."""
    has_inner_stop = matches(lines, "." if script(language) in _NO_FULL_STOP else f"[.!?…{FULL_STOPS}].")
    rows = np.flatnonzero(has_inner_stop)
    split = (split_sentences(line, language) for line in lines.take(rows).to_pylist())
    return {row: sentences for row, sentences in zip(rows.tolist(), split, strict=True) if len(sentences) > 1}


def _sentence_starts(text: str, language: str) -> Iterator[int]:
    """Where each sentence but the first starts."""
    cuts = sorted({*_proposed_cuts(text, language)} - {0, len(text)})
    has_capitals, has_words, start = not text.islower(), False, 0
    for previous, cut, following in zip([0, *cuts], cuts, [*cuts[1:], len(text)], strict=False):
        # A list's number is no sentence.
        has_words = has_words or bool(_LETTER.search(text, previous, cut))
        if has_words and _LETTER.search(text, cut, following):
            before, after = text[max(start, cut - _CONTEXT) : cut], text[cut : min(following, cut + _CONTEXT)]
            if _is_sentence_end(before, after, language, has_capitals):
                start = cut
                yield cut


def _proposed_cuts(text: str, language: str) -> Iterator[int]:
    position = 0
    for piece in filter(None, map(str.strip, sentencex.segment(language, text))):
        start = text.find(piece, position)
        if start >= 0:
            position = start + len(piece)
            closing = _CLOSING_TAGS.match(text, start)  # they belong to the sentence before
            yield closing.end() if closing else start
    yield from (end.end() for end in _OTHER_ENDS.finditer(text))


def _is_sentence_end(before: str, after: str, language: str, has_capitals: bool) -> bool:
    if after[0] in ",;:" or before[-1] + after[0] == ".-":
        return False
    stop, first = _LAST_WORD.search(before, before.rstrip().rfind(" ") + 1), _FIRST_WORD.match(after)
    word, following = stop[1] if stop else "", first[1] if first else ""
    if before[-1] in ".!?" and after[0].isascii() and after[0].isalnum() and before[-2:-1].isascii():
        # With no space after the stop, it is more often a name such as "System.Out" than a slip.
        is_word = after[len(following) :].startswith(" ")
        return is_word and opens_sentence(following, language) and is_whole_word(word, language)
    if has_capitals and _starts_small(after):
        words = min(len(before.split()), len(after.split()))
        return words >= _MIN_WORDS_WITHOUT_A_CAPITAL and is_whole_word(word, language)
    return not stop or ends_sentence(word, following, language)


def _starts_small(piece: str) -> bool:
    # Georgian letters count as small, but no sentence starts with a capital.
    return piece[0].islower() and piece[0].title() != piece[0]


def join_sentences(parts: Iterable[str], language: str) -> str:
    separator = "" if script(language) in _NO_SPACE_BETWEEN_SENTENCES else " "
    return separator.join(filter(None, parts))
