"""Learning a new language's pieces on top of a vocabulary that must go on serving other languages."""

import json
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import pairwise

import tokenizers

from bt_hf.models.tokenizer import WORD_START

Merge = tuple[str, str]

# The trainer merges characters, so each old piece is written as one, from beyond the spaces and surrogates.
_FIRST_SYMBOL = 0x10000
_FEWEST_OCCURRENCES = 3


def learn_merges(
    new: Iterable[list[int]], known: Iterable[list[int]], pieces: Mapping[str, int], count: int
) -> list[Merge]:
    """Byte-pair encoding that starts from the old pieces of the `new` sentences.

    Pieces that are neighbours in the `known` sentences are never merged, so that their language is cut as before.
    """
    spelling = {id_: piece for piece, id_ in pieces.items()}
    apart = {pair for ids in known for pair in pairwise(ids)}

    def symbols(ids: list[int]) -> str:
        written = [chr(_FIRST_SYMBOL + id_) for id_ in ids]
        for at, (left, right) in enumerate(pairwise(ids)):
            if (left, right) in apart or not _within_a_word(spelling[left], spelling[right]):
                written[at] += " "
        return "".join(written)

    def spelled(merged: str) -> str:
        return "".join(spelling[ord(symbol) - _FIRST_SYMBOL] for symbol in merged)

    lines = list(map(symbols, new))
    learner = tokenizers.Tokenizer(tokenizers.models.BPE())
    learner.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    size = len(set("".join(lines)) - {" "}) + count
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=size, min_frequency=_FEWEST_OCCURRENCES, show_progress=False)
    learner.train_from_iterator(lines, trainer)
    merges = [(spelled(left), spelled(right)) for left, right in json.loads(learner.to_str())["model"]["merges"]]
    return [(left, right) for left, right in merges if left + right not in pieces]


def _within_a_word(left: str, right: str) -> bool:
    return (left == WORD_START or is_letter(left[-1])) and is_letter(right[0])


def is_letter(character: str) -> bool:
    """With the vowel signs and accents that combine with letters."""
    return unicodedata.category(character)[0] in "LM"
