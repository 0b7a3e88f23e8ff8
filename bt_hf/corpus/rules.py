"""The rules that judge a row by its own text."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from bt_hf.corpus.characters import DIGIT, IDEOGRAPH, LETTER, PUNCTUATION, SPACE, SYLLABLE, Characters
from bt_hf.corpus.language_id import can_identify, identifier, is_natural
from bt_hf.corpus.spans import Span, find_spans, without_spans
from bt_hf.recipe.languages import same_language

TooLong = Callable[[str, list[str]], np.ndarray]

# Lengths are in about as many letters as English would need, so that one limit serves every script.
_LETTERS = {LETTER: 1, SYLLABLE: 2, IDEOGRAPH: 3}
_OTHERS = {DIGIT: 1, PUNCTUATION: 1}
_MAX_LENGTH = 2000
_MAX_LENGTH_FOR_A_MODEL = 20_000  # not worth tokenizing
_ALWAYS_FITS_BYTES = 100
_MAX_RATIO, _RATIO_SLACK = 3, 10
_MIN_LETTER_SHARE, _SHARE_SLACK = 0.4, 2  # the slack keeps "It's 7:45."
_MIN_COPY_LENGTH = 40  # names and short terms are often the same in both languages
_MARKUP = {"tag", "placeholder"}
_SIGNS_OF_SPANS = ("<", "{", "%", "@", "/", "\\", "www.")


class Side:
    """The texts of one language in a batch."""

    def __init__(self, language: str, texts: Sequence[str]) -> None:
        self.language, self.texts = language, texts
        self._characters = Characters(texts)
        self.lengths = self._characters.total(_LETTERS | _OTHERS | {SPACE: 1}) - 1

    def is_empty(self) -> np.ndarray:
        return self.lengths == 0

    def is_too_long(self, too_long: TooLong | None, among: np.ndarray) -> np.ndarray:
        if too_long is None:
            return self.lengths > _MAX_LENGTH
        verdicts = self.lengths > _MAX_LENGTH_FOR_A_MODEL
        undecided = np.flatnonzero(among & ~verdicts).tolist()
        if rows := [row for row in undecided if len(self.texts[row].encode()) > _ALWAYS_FITS_BYTES]:
            verdicts[rows] = too_long(self.language, [self.texts[row] for row in rows])
        return verdicts

    def is_not_language(self) -> np.ndarray:
        """Mostly digits, symbols or addresses. Tags and placeholders count for nothing."""
        if not is_natural(self.language):
            return np.zeros(len(self.texts), bool)
        letters = self._characters.total(_LETTERS)
        visible = letters + self._characters.total(_OTHERS)
        if rows := list(self._spans):
            letters[rows] = Characters([without_spans(self.texts[row]) for row in rows]).total(_LETTERS)
            markup = ["".join(span.text for span in self._spans[row] if span.kind in _MARKUP) for row in rows]
            visible[rows] -= Characters(markup).total(_LETTERS | _OTHERS)
        return (letters == 0) | (letters + _SHARE_SLACK < _MIN_LETTER_SHARE * visible)

    def is_foreign(self, among: np.ndarray) -> np.ndarray:
        foreign = np.zeros(len(self.texts), bool)
        if can_identify(self.language):
            rows = np.flatnonzero(among).tolist()
            texts = [without_spans(self.texts[row]) if row in self._spans else self.texts[row] for row in rows]
            foreign[rows] = identifier().are_foreign(texts, self.language)
        return foreign

    @cached_property
    def _spans(self) -> dict[int, list[Span]]:
        """By row. Only lines with one of a few signs are searched, since little else can change a verdict."""
        suspects = self._characters.rows_with(_SIGNS_OF_SPANS)
        return {row: spans for row in suspects if (spans := find_spans(self.texts[row]))}


def differ_in_length(first: Side, second: Side) -> np.ndarray:
    shorter, longer = np.sort([first.lengths, second.lengths], axis=0) + _RATIO_SLACK
    return longer > _MAX_RATIO * shorter


def are_copies(first: Side, second: Side) -> np.ndarray:
    languages = first.language, second.language
    if same_language(*languages) or not all(map(is_natural, languages)):
        return np.zeros(len(first.texts), bool)
    equal = np.array([ours == theirs for ours, theirs in zip(first.texts, second.texts, strict=True)], bool)
    return equal & (first.lengths >= _MIN_COPY_LENGTH)
