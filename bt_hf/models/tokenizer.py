"""Text to token ids and back, for one model in one direction."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

WORD_START = "▁"
TAG = "<BT>"
FILLER = "<blank>"  # stands in for a noised word, and for the whole of an empty source
RARE_CHARACTERS = "rare_characters"  # our key in tokenizer_config.json

_CONTROLS_AND_LINE_BREAKS = ("Cc", "Cs", "Zl", "Zp")
_PLAIN_SPACES = re.compile(r"[ \t-\r\x1c-\x1f\x85\u2028\u2029]+")


def can_be_a_piece(character: str) -> bool:
    return character not in (" ", WORD_START) and unicodedata.category(character) not in _CONTROLS_AND_LINE_BREAKS


def on_one_line(text: str) -> str:
    """With single spaces. Typographic ones, such as the no-break space, stay."""
    needs_repair = "  " in text or not text.isprintable()  # far quicker than the search
    return (_PLAIN_SPACES.sub(" ", text) if needs_repair else text).strip()


class Tokenizer(ABC):
    """The encoder reads `head + [tag] + text + tail`. The decoder goes on from `start` to `text + [eos]`.

    `encode_*` give the text's ids alone, so noise cannot touch a language code, a prefix or the tag. They
    never give a control id: `</s>` or `>>fr<<` in a user's text is text.
    """

    head: list[int]
    tail: list[int]
    start: list[int]
    prefix: str  # the text that gives `head` in plain transformers
    eos: int
    pad: int
    unk: int
    max_length: int
    source_pieces: dict[str, int]
    target_pieces: dict[str, int]
    spare_entries: int = 0  # the rows that the weights must have beyond the vocabulary
    lacks: list[str]  # the languages of the direction that the model has yet to learn
    rare_characters: frozenset[str]  # added to the vocabulary on too few occurrences for the model to learn them

    @abstractmethod
    def encode_sources(self, texts: list[str]) -> list[list[int]]: ...

    @abstractmethod
    def encode_targets(self, texts: list[str]) -> list[list[int]]: ...

    @abstractmethod
    def decode(self, targets: list[list[int]]) -> list[str]: ...

    @abstractmethod
    def target_subwords(self, text: str) -> list[str]:
        """The text cut as the target side cuts it."""

    @property
    @abstractmethod
    def common_source_pieces(self) -> list[str]:
        """The pieces of ordinary text that the source side can give, roughly the most frequent first."""

    @abstractmethod
    def _round_trip(self, text: str, as_source: bool) -> str | None:
        """The text after encoding and decoding on one side, or None if that side does not know all of it."""

    def can_add(self, character: str) -> bool:
        """Whether the vocabulary can grow by the character."""
        return can_be_a_piece(character)

    def read_as(self, character: str) -> str | None:
        """What the encoder sees: the character itself, what normalisation makes of it, or None if it is unknown."""
        return self._cached_round_trip(character, as_source=True)

    def written_as(self, character: str) -> str | None:
        """As `read_as`, for the target side."""
        return self._cached_round_trip(character, as_source=False)

    def can_read(self, character: str) -> bool:
        return self.read_as(character) == character

    def can_write(self, character: str) -> bool:
        return self.written_as(character) == character

    def cannot_copy(self, character: str) -> bool:
        return character in self.rare_characters or not (self.can_read(character) and self.can_write(character))

    @property
    def useful_targets(self) -> list[int]:
        """The ids that the target side's tokenizer can give."""
        return sorted(self.target_pieces.values())

    @property
    def banned(self) -> list[int]:
        """The ids that no search may output."""
        reserved = [self.target_pieces[token] for token in (TAG, FILLER) if token in self.target_pieces]
        unknown = [] if self.unk in (None, self.eos, self.pad) else [self.unk]
        return [self.pad, *unknown, *reserved]

    @property
    def max_tokens(self) -> int:
        """The most pieces of text that fit on either side, with a place left for the tag."""
        return self.max_length - max(len(self.head) + len(self.tail) + 1, len(self.start) + 1)

    def frame(self, text: Sequence[int], tagged: bool = False) -> list[int]:
        return [*self.head, *([self.source_pieces[TAG]] if tagged else []), *text, *self.tail]

    def source_words(self, text: Sequence[int]) -> list[list[int]]:
        words: list[list[int]] = []
        for piece in text:
            if not words or piece in self._word_starts:
                words.append([])
            words[-1].append(piece)
        return words

    def too_long(self, texts: list[str], as_source: bool) -> np.ndarray:
        encoded = self.encode_sources(texts) if as_source else self.encode_targets(texts)
        return np.array([len(ids) > self.max_tokens for ids in encoded], dtype=bool)

    def _cached_round_trip(self, character: str, as_source: bool) -> str | None:
        if (character, as_source) not in self._round_trips:
            # A space at either end would be stripped, so it goes between two letters.
            letter = self._known_letter(as_source) if character.isspace() else ""
            text = self._round_trip(letter + character + letter, as_source)
            self._round_trips[character, as_source] = text and text.removeprefix(letter).removesuffix(letter).strip(" ")
        return self._round_trips[character, as_source]

    def _known_letter(self, as_source: bool) -> str:
        pieces = self.source_pieces if as_source else self.target_pieces
        letters = (piece for piece in sorted(pieces) if len(piece) == 1 and piece.isalnum())
        return next((letter for letter in letters if self._cached_round_trip(letter, as_source) == letter), "")

    @cached_property
    def _round_trips(self) -> dict[tuple[str, bool], str | None]:
        return {(" ", True): " ", (" ", False): " "}

    @cached_property
    def _word_starts(self) -> frozenset[int]:
        # SentencePiece marks a word's first piece with ▁, byte-level BPE with Ġ.
        return frozenset(id_ for piece, id_ in self.source_pieces.items() if piece[:1] in (WORD_START, "Ġ", " "))
