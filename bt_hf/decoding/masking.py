"""Hiding a sentence's spans behind stand-ins, and putting each back exactly once."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

import regex

from bt_hf.corpus.spans import Span, find_spans
from bt_hf.decoding.alignment import WORD_CHARACTER, Alignment
from bt_hf.decoding.unreadable import Unreadable

LETTER = re.compile(r"[^\W\d_]")
_IN_WORD = regex.compile(WORD_CHARACTER)
# Bullets and emoji at either end of a sentence play no part in its grammar.
_ORNAMENT = regex.compile(r"[\p{So}\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Cf}\ufe0f\s*•‣⁃·>]+")
# Models may write X1 as "X 1" or "x1".
_STAND_IN = r"( ?)(?:(?<![A-Z]){} ?|(?<![^\W\d]){})([1-9][0-9]{{0,8}})(?![0-9])( ?)"
_SUFFIX = re.compile(r"(?:[a-z]{1,2}\b)?")  # as in "%ds" or "{n}th"
_SHORTEST_RESTORED_WORD = 4  # a shorter one may be another word in the target language


class _Hidden(NamedTuple):
    start: int
    end: int
    joins_left: bool  # it touches a word, from which its stand-in must be set apart
    joins_right: bool


class MaskedSentence:
    """A sentence whose protected spans are replaced by stand-ins: X1, X2 and so on. Models copy those as names."""

    def __init__(self, sentence: str, unreadable: Unreadable) -> None:
        spans = [(span.start, _end_with_suffix(span, sentence)) for span in find_spans(sentence)]
        ranges = _merged([*spans, *unreadable.to_copy(_blanked(sentence, spans))], sentence)
        self._sentence = sentence
        self.has_language = bool(LETTER.search(_blanked(sentence, ranges)))
        self._respellings = list(unreadable.to_respell(_blanked(sentence, ranges)))
        self._start, self._end = 0, len(sentence)
        if ranges and _ORNAMENT.fullmatch(sentence, 0, ranges[0][1]):
            self._start = len(sentence) - len(sentence[ranges.pop(0)[1] :].lstrip())
        if ranges and _ORNAMENT.fullmatch(sentence, ranges[-1][0]):
            self._end = len(sentence[: ranges.pop()[0]].rstrip())
        self._hidden = [
            _Hidden(start, end, _in_word(sentence, start - 1), _in_word(sentence, end)) for start, end in ranges
        ]
        self._mark = _unused_mark(sentence)
        self._stand_in = re.compile(_STAND_IN.format(self._mark, self._mark.lower()))

    def text(self, left_out: Collection[int] = ()) -> str:
        """What the model reads. Some spans may be left out altogether."""
        return self._text(left_out)[0]

    def lost_in(self, translation: str) -> set[int]:
        """The spans whose stand-ins the translation lacks."""
        return set(range(len(self._hidden))) - {int(match[2]) - 1 for match in self._stand_in.finditer(translation)}

    def restore(self, translation: str) -> str:
        translation = self._with_own_spellings(translation)
        if self._hidden:
            translation = self._unmasked(self._with_stand_ins(translation, self.lost_in(translation)))
        return self._sentence[: self._start] + translation + self._sentence[self._end :]

    def _text(self, left_out: Collection[int]) -> tuple[str, dict[int, int]]:
        """Also the place in that text of each span that is left out."""
        edits = [(start, end, word, -1) for start, end, word in self._respellings]
        edits += [(span.start, span.end, self._padded(number), number) for number, span in enumerate(self._hidden)]
        text, at, places = "", self._start, {}
        for start, end, replacement, number in sorted(edits):
            if start < at or end > self._end:  # among the ornaments
                continue
            text += self._sentence[at:start]
            if number in left_out:
                span = self._hidden[number]
                text = text.rstrip(" ") if not span.joins_right else text
                places[number], replacement = len(text), " " if span.joins_left and span.joins_right else ""
            text += replacement
            at = end
        return text + self._sentence[at : self._end], places

    def _padded(self, number: int) -> str:
        span = self._hidden[number]
        return f"{' ' if span.joins_left else ''}{self._mark}{number + 1}{' ' if span.joins_right else ''}"

    def _with_stand_ins(self, translation: str, lost: set[int]) -> str:
        """Each lost stand-in goes between the words that match its neighbours in the source."""
        if not lost:
            return translation
        source, places = self._text(lost)
        translation = self._stand_in.sub(rf"\g<1>{self._mark}\g<2>\g<3>", translation)  # "X 1" must not be parted
        alignment = Alignment([(source, translation)])
        text, at = "", 0
        for place, number in sorted((alignment.point(places[number]), number) for number in lost):
            text, at, start = text + translation[at:place], place, self._hidden[number].start
            if text[-1:].strip() and (self._sentence[start - 1 : start] == " " or _in_word(text, len(text) - 1)):
                text += " "
            text += f"{self._mark}{number + 1}{' ' if _in_word(translation, place) else ''}"
        return text + translation[at:]

    def _unmasked(self, translation: str) -> str:
        waiting = dict(enumerate(self._hidden, start=1))

        def original(match: re.Match[str]) -> str:
            if int(match[2]) > len(self._hidden):
                return match[0]
            span = waiting.pop(int(match[2]), None)
            if span is None:  # doubled
                return match[1] and match[3]
            before, after = "" if span.joins_left else match[1], "" if span.joins_right else match[3]
            return before + self._sentence[span.start : span.end] + after

        return self._stand_in.sub(original, translation)

    def _with_own_spellings(self, translation: str) -> str:
        """A respelled word that the model only copied gets its own spelling again."""
        originals = {
            word.lower(): self._sentence[start:end]
            for start, end, word in self._respellings
            if len(word) >= _SHORTEST_RESTORED_WORD
        }

        def original(match: re.Match[str]) -> str:
            word = originals.get(match[0].lower(), match[0])
            return word[0].upper() + word[1:] if match[0][0].isupper() else word

        return re.sub(r"\w+", original, translation) if originals else translation


def _blanked(text: str, ranges: Iterable[tuple[int, int]]) -> str:
    characters = list(text)
    for start, end in ranges:
        characters[start:end] = " " * (end - start)
    return "".join(characters)


def _merged(ranges: list[tuple[int, int]], sentence: str) -> list[tuple[int, int]]:
    """Neighbours share one stand-in, since a model copies one more surely than a row of them."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if merged and not sentence[merged[-1][1] : start].strip():
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _end_with_suffix(span: Span, sentence: str) -> int:
    suffix = _SUFFIX.match(sentence, span.end)
    return suffix.end() if suffix and span.kind == "placeholder" and span.text[0] != "\\" else span.end


def _in_word(text: str, at: int) -> bool:
    return at >= 0 and bool(_IN_WORD.match(text, at))


def _unused_mark(sentence: str) -> str:
    """Letters that no number follows in the sentence itself."""
    taken = re.findall(r"[A-Z]{1,3}(?= ?[0-9])", sentence.upper())
    endings = {letters[-length:] for letters in taken for length in (1, 2, 3)}
    marks = (first + second for second in ("", *"XZQJK") for first in "XZQJK")
    return next((mark for mark in marks if mark not in endings), "XQZJ")
