"""Text to token ids and back, for one model in one direction."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

WORD_START = "▁"
TAG = "<BT>"
FILLER = "<blank>"  # stands in for a noised word, and for the whole of an empty source
RARE_CHARACTERS = "rare_characters"  # our key in tokenizer_config.json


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

    @abstractmethod
    def _round_trip(self, character: str, as_source: bool) -> str | None:
        """The character after encoding and decoding on one side, or None if that side does not know it."""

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
            self._round_trips[character, as_source] = self._round_trip(character, as_source)
        return self._round_trips[character, as_source]

    @cached_property
    def _round_trips(self) -> dict[tuple[str, bool], str | None]:
        return {(" ", True): " ", (" ", False): " "}

    @cached_property
    def _word_starts(self) -> frozenset[int]:
        # SentencePiece marks a word's first piece with ▁, byte-level BPE with Ġ.
        return frozenset(id_ for piece, id_ in self.source_pieces.items() if piece[:1] in (WORD_START, "Ġ", " "))
