"""A batch of lines as one array of code points, so that NumPy can classify and count them."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

SPACE, PUNCTUATION, DIGIT, LETTER, SYLLABLE, IDEOGRAPH = range(6)
NEWLINE = ord("\n")

_FIRST_RARE_IDEOGRAPH = 0x20000  # from here on, nearly every character is one
_SYLLABLES = [(0x1200, 0x1380), (0x3040, 0x3100), (0xAC00, 0xD7A4)]  # Ethiopic, kana, hangul
_IDEOGRAPHS = [(0x3400, 0xA000), (0xF900, 0xFB00)]


class Characters:
    """Each line is followed by a newline, and must hold none itself."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._text = "\n".join([*lines, ""])
        self.points = np.frombuffer(self._text.encode("utf-32-le"), "<u4")
        self.kinds = _kinds().take(self.points, mode="clip")
        self._starts = np.concatenate([[0], np.flatnonzero(self.points == NEWLINE) + 1])[:-1]

    def total(self, weights: dict[int, int]) -> np.ndarray:
        """For each line, the sum of its characters' weights, given by kind."""
        by_kind = bytes(weights.get(kind, 0) for kind in range(256))
        weighted = np.frombuffer(self.kinds.tobytes().translate(by_kind), np.uint8)
        return np.add.reduceat(weighted, self._starts, dtype=np.int32)

    def rows_with(self, needles: Sequence[str]) -> list[int]:
        """The lines that hold any of these strings, which should be rare."""
        places = []
        for needle in needles:
            place = self._text.find(needle)
            while place >= 0:
                places.append(place)
                place = self._text.find(needle, self._text.index("\n", place))
        return np.unique(self._starts.searchsorted(places, side="right") - 1).tolist()

    def letters_and_digits(self) -> list[str]:
        kept = self.points[(self.kinds >= DIGIT) | (self.points == NEWLINE)]
        return kept.tobytes().decode("utf-32-le").split("\n")[:-1]


@cache
def _kinds() -> np.ndarray:
    # Vowel signs are marks, and in Thai or Hindi they are as much of a word as its letters.
    by_category = {"L": LETTER, "M": LETTER, "N": DIGIT, "Z": SPACE, "C": SPACE}
    categories = (unicodedata.category(chr(point))[0] for point in range(_FIRST_RARE_IDEOGRAPH))
    kinds = np.array([*(by_category.get(category, PUNCTUATION) for category in categories), IDEOGRAPH], np.uint8)
    for kind, ranges in ((SYLLABLE, _SYLLABLES), (IDEOGRAPH, _IDEOGRAPHS)):
        for start, stop in ranges:
            block = kinds[start:stop]
            block[block == LETTER] = kind
    kinds[0xFE00:0xFE10] = SPACE  # variation selectors, which mostly follow emoji
    return kinds
