"""The rules that judge a row by its own text."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from bt_hf.corpus.characters import DIGIT, IDEOGRAPH, LETTER, PUNCTUATION, SPACE, SYLLABLE, Characters
from bt_hf.corpus.language_id import can_identify, identifier, is_natural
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

_MARKUP = re.compile(r"</?[A-Za-z!][^<>]{0,500}>|(?:https?://|www\.)[!-~]+|(?<![\w.])[\w.]{1,64}@[\w.-]{1,255}")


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
        """Mostly digits, symbols, markup or addresses."""
        if not is_natural(self.language):
            return np.zeros(len(self.texts), bool)
        letters = self._characters.total(_LETTERS)
        visible = letters + self._characters.total(_OTHERS)
        rows = [row for row, text in enumerate(self.texts) if _may_hold_markup(text)]
        letters[rows] = Characters([_MARKUP.sub("", self.texts[row]) for row in rows]).total(_LETTERS)
        return (letters == 0) | (letters + _SHARE_SLACK < _MIN_LETTER_SHARE * visible)

    def is_foreign(self, among: np.ndarray) -> np.ndarray:
        foreign = np.zeros(len(self.texts), bool)
        if can_identify(self.language):
            rows = np.flatnonzero(among).tolist()
            foreign[rows] = identifier().are_foreign([self.texts[row] for row in rows], self.language)
        return foreign


def _may_hold_markup(text: str) -> bool:
    return "<" in text or "@" in text or "://" in text or "www." in text


def differ_in_length(first: Side, second: Side) -> np.ndarray:
    shorter, longer = np.sort([first.lengths, second.lengths], axis=0) + _RATIO_SLACK
    return longer > _MAX_RATIO * shorter


def are_copies(first: Side, second: Side) -> np.ndarray:
    languages = first.language, second.language
    if same_language(*languages) or not all(map(is_natural, languages)):
        return np.zeros(len(first.texts), bool)
    equal = np.array([ours == theirs for ours, theirs in zip(first.texts, second.texts, strict=True)], bool)
    return equal & (first.lengths >= _MIN_COPY_LENGTH)
