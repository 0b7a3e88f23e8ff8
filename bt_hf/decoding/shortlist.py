"""A lexical shortlist: the output pieces that a batch may need, so that the rest need no logits.

A batch gets the model's most common pieces, the likeliest translations of its own pieces, and the pieces
that spell its own text, so that names and numbers can be copied. How many common pieces is decided on
sentences decoded in full.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

# The share of the full model's output tokens that the list may lack. On news, each 1% costs about 0.7 BLEU.
MISSED = 0.002
_WORTHWHILE = 0.75  # of the output layer; a longer list saves too little
_ALWAYS_LISTED = 500  # common pieces, which therefore need no place in the lexicon
_TRANSLATIONS = 12  # for each source piece

Pair = tuple[list[int], list[int]]


@dataclass(frozen=True)
class Lexicon:
    by_frequency: np.ndarray  # every output id, most common first
    translations: dict[int, list[int]]

    @classmethod
    def learn(cls, probabilities: np.ndarray, pairs: Sequence[Pair]) -> "Lexicon":
        """From the model's mean output distribution, which ranks even unseen pieces, and its translations."""
        outputs = np.fromiter(chain.from_iterable(target for _, target in pairs), np.int64)
        expected = np.bincount(outputs, minlength=len(probabilities)) + probabilities * max(len(outputs), 1)
        by_frequency = np.argsort(-expected, kind="stable")
        return cls(by_frequency, _by_dice_score(pairs, set(by_frequency[:_ALWAYS_LISTED].tolist()), len(expected)))

    def own_pieces(self, sources: Iterable[list[int]], spellings: Iterable[list[int]]) -> set[int]:
        """What a batch needs besides the common pieces. `spellings` are its sources, cut as targets."""
        translations = (self.translations.get(piece, ()) for piece in set(chain.from_iterable(sources)))
        return set(chain(*translations, *spellings))

    def common_pieces(self, batches: Iterable[tuple[set[int], list[int]]]) -> list[int]:
        """Enough of them for batches given as their own pieces and their output when decoded in full."""
        place = np.argsort(self.by_frequency)
        needed = [0 if piece in own else place[piece] for own, output in batches for piece in output]
        count = max(_ALWAYS_LISTED, int(np.quantile(needed or [len(place)], 1 - MISSED)) + 1)
        return self.by_frequency[:count].tolist()

    def shortlist(self, own: set[int], common: list[int]) -> list[int] | None:
        """None, for the whole output layer, if the list would be most of that."""
        pieces = own.union(common)
        return list(pieces) if len(pieces) < _WORTHWHILE * len(self.by_frequency) else None


def _by_dice_score(pairs: Sequence[Pair], skipped: set[int], rows: int) -> dict[int, list[int]]:
    """For each source piece, the target pieces that most often share a pair with it, relative to both counts."""
    if not pairs:
        return {}
    sides = [(np.array([*set(s)], np.int64), np.array([*set(t) - skipped], np.int64)) for s, t in pairs]
    source_counts, target_counts = (np.bincount(np.concatenate(side)) for side in zip(*sides, strict=True))
    keys, together = np.unique(
        np.concatenate([np.add.outer(s * rows, t).ravel() for s, t in sides]), return_counts=True
    )
    source, target = np.divmod(keys, rows)
    order = np.lexsort((-together / (source_counts[source] + target_counts[target]), source))
    pieces, starts = np.unique(source, return_index=True)
    ranked = np.split(target[order], starts[1:])
    return {piece: best[:_TRANSLATIONS].tolist() for piece, best in zip(pieces.tolist(), ranked, strict=False)}
