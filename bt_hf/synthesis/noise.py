"""The noise of Edunov et al. (2018): drop words, blank words, and shuffle them a little."""

import random
from collections.abc import Sequence
from typing import TypeVar

from bt_hf.files import derived_seed
from bt_hf.models import FILLER, TAG, Tokenizer
from bt_hf.models.tokenizer import WORD_START
from bt_hf.recipe import languages

Word = TypeVar("Word")

DROP = 0.1
BLANK = 0.1
FURTHEST_MOVE = 3


def noised(words: Sequence[Word], filler: Word, seed: int, row_id: int) -> list[Word]:
    """Never empty unless `words` is. A row's noise depends on the seed and its id alone."""
    rng = random.Random(derived_seed(seed, "noise", row_id))
    kept = [word for word in words if rng.random() >= DROP] or rng.sample(words, min(len(words), 1))
    blanked = [filler if rng.random() < BLANK else word for word in kept]
    places = [place + rng.random() * (FURTHEST_MOVE + 1) for place in range(len(blanked))]
    return [blanked[place] for place in sorted(range(len(blanked)), key=places.__getitem__)]


def noised_ids(ids: list[int], tokenizer: Tokenizer, language: str, seed: int, row_id: int) -> list[int]:
    """Noise for our own training: on whole words, or on subwords where the script has no spaces."""
    words = [[id_] for id_ in ids] if languages.written_without_spaces(language) else tokenizer.source_words(ids)
    return [id_ for word in noised(words, [tokenizer.source_pieces[FILLER]], seed, row_id) for id_ in word]


def noised_text(text: str, backward: Tokenizer, language: str, seed: int, row_id: int) -> str:
    """The same noise as text, for other toolkits."""
    if not languages.written_without_spaces(language):
        return " ".join(noised(text.split(), FILLER, seed, row_id))
    subwords = noised(backward.target_subwords(text), f" {FILLER} ", seed, row_id)
    return " ".join("".join(subwords).replace(WORD_START, " ").split()) or text


def tagged_text(text: str) -> str:
    return f"{TAG} {text}"
