"""Growing a model's vocabulary by the characters that its training text needs, and by the reserved tokens."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bt_hf.models.model import Model
from bt_hf.models.tokenizer import RARE_CHARACTERS, WORD_START, Tokenizer
from bt_hf.models.tokenizer_files import Changes, SideChanges, write_changed
lazy from bt_hf.models.embeddings import Start, save_with_vocabulary

OCCURRENCES_TO_LEARN = 50  # in source text, before a model is trusted with a new character


@dataclass(frozen=True)
class Additions:
    source: tuple[str, ...] = ()
    target: tuple[str, ...] = ()
    rare: tuple[str, ...] = ()  # those of the above that the source text has too seldom
    learnt: tuple[str, ...] = ()  # rare characters of an earlier training, which this one has often enough

    def __bool__(self) -> bool:
        return any(astuple(self))

    @property
    def characters(self) -> list[str]:
        return sorted({*self.source, *self.target})

    @property
    def key(self) -> list[str]:
        return ["".join(characters) for characters in astuple(self)]

    def settings(self, tokenizer: Tokenizer) -> dict[str, Any]:
        return {RARE_CHARACTERS: sorted(tokenizer.rare_characters.union(self.rare).difference(self.learnt))}


def missing_characters(model: Model, source_counts: Counter[str], target_counts: Counter[str]) -> Additions:
    """The source side may normalise a character, if it can read the result. The target side must keep it as it is."""
    tokenizer = model.tokenizer
    source = sorted(c for c in source_counts if tokenizer.can_add(c) and tokenizer.read_as(c) is None)
    target = sorted(c for c in target_counts if tokenizer.can_add(c) and not tokenizer.can_write(c))
    rare = sorted(c for c in {*source, *target} if source_counts[c] < OCCURRENCES_TO_LEARN)
    learnt = sorted(c for c in tokenizer.rare_characters if source_counts[c] >= OCCURRENCES_TO_LEARN)
    return Additions(tuple(source), tuple(target), tuple(rare), tuple(learnt))


def save_extended(model: Model, additions: Additions, tokens: Sequence[str], folder: Path) -> None:
    """Save a float32 copy of the model with the characters, and then with those of the tokens that it lacks."""

    def start_of(piece: str, as_source: bool) -> Start:
        if piece in tokens:
            return Start({model.tokenizer.unk: 1.0})
        return character_start(model.tokenizer, piece, as_source)

    sides = SideChanges(additions.source), SideChanges(additions.target)
    changes = Changes(*sides, reserved=tokens, settings=additions.settings(model.tokenizer))
    with TemporaryDirectory() as temporary:
        write_changed(model, changes, files := Path(temporary, "tokenizer"))
        save_with_vocabulary(model, model.trained_into(files, model.name), start_of, folder)


def character_start(tokenizer: Tokenizer, character: str, as_source: bool) -> Start:
    """Near a similar character, but drawn toward the mean, so that it does not take that one's place in the output.

    The noise tells new characters apart, which fine-tuning's small steps would take long to do.
    """
    pieces = tokenizer.source_pieces if as_source else tokenizer.target_pieces
    similar = without_marks(unicodedata.normalize("NFKC", character)).replace(" ", WORD_START)
    spelling = [similar] if similar in pieces else list(similar)
    if not all(piece in pieces for piece in spelling):
        return Start({}, noise=1.0)
    return Start({pieces[piece]: 0.6 / len(set(spelling)) for piece in spelling}, noise=0.5)


def without_marks(text: str) -> str:
    """By Unicode's names, since ł and ø have no decomposition."""
    try:
        return unicodedata.lookup(unicodedata.name(text).partition(" WITH ")[0])
    except TypeError, ValueError, KeyError:
        return text
