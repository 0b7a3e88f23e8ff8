"""Splitting a paragraph into sentences, and putting their translations together again."""

import re
from collections.abc import Iterable

import sentencex

from bt_hf.recipe.languages import base, script

_FULL_STOPS = "。！？｡।॥؟۔։።፧។៕။།"
_MAY_HOLD_TWO = re.compile(rf"[.!?{_FULL_STOPS}](?:\W{{0,3}}\s\S|(?<![.!?]).|(?<!\.)[\u3040-\u9fff])")
_LETTER = re.compile(r"[^\W\d_]")
_NO_SPACE_BETWEEN_SENTENCES = {"Hans", "Hant", "Jpan"}
# Thai and Lao have no full stop. A space ends a sentence or a clause, so long lines are cut at spaces.
_NO_FULL_STOP = {"Thai", "Laoo"}
_LONG_WITHOUT_STOP = 300
_CLAUSES = re.compile(r"\S.{0,200}(?= |$)|\S+")


def split_sentences(text: str, language: str) -> list[str]:
    """A line's sentences, which together hold all its text. A single sentence comes back as it is."""
    if len(text) > _LONG_WITHOUT_STOP and script(language) in _NO_FULL_STOP:
        return _CLAUSES.findall(text) or [text]
    if not _MAY_HOLD_TWO.search(text):
        return [text]
    has_capitals = not text.islower()
    starts, position, has_words = [0], 0, False
    for piece in filter(None, map(str.strip, sentencex.segment(base(language), text))):
        start = text.find(piece, position)
        if start < 0:
            continue
        position, is_words = start + len(piece), bool(_LETTER.search(piece))
        # A list's number is no sentence, and a small letter shows that the stop ended an abbreviation.
        if has_words and is_words and not (has_capitals and _starts_small(piece)):
            starts.append(start)
        has_words = has_words or is_words
    if len(starts) == 1:
        return [text]
    return [text[start:stop].strip() for start, stop in zip(starts, [*starts[1:], len(text)], strict=True)]


def _starts_small(piece: str) -> bool:
    # Georgian letters count as small, but no sentence starts with a capital.
    return piece[0].islower() and piece[0].title() != piece[0]


def join_sentences(parts: Iterable[str], language: str) -> str:
    separator = "" if script(language) in _NO_SPACE_BETWEEN_SENTENCES else " "
    return separator.join(filter(None, parts))
