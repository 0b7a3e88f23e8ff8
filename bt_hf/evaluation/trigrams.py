"""A language model that needs only a few thousand lines: trigrams with interpolated Kneser-Ney smoothing."""

from dataclasses import dataclass

import numpy as np

from bt_hf.corpus.tokens import Tokens, mixed

DISCOUNT = 0.75
POSSIBLE_WORDS = 100_000  # they share what is left for words never seen


@dataclass(frozen=True)
class Tally:
    hashes: np.ndarray  # sorted
    counts: np.ndarray

    @classmethod
    def of(cls, hashes: np.ndarray, weights: np.ndarray | None = None) -> Tally:
        distinct, places = np.unique(hashes, return_inverse=True)
        return cls(distinct, np.bincount(places, weights))

    def count(self, hashes: np.ndarray) -> np.ndarray:
        places = self.hashes.searchsorted(hashes).clip(max=len(self.hashes) - 1)
        return np.where(self.hashes[places] == hashes, self.counts[places], 0)


class Trigrams:
    def __init__(self, text: Tokens) -> None:
        self._orders: list[tuple[Tally, Tally, Tally]] = []
        counted = np.arange(len(text.hashes))
        for contexts in reversed(_contexts(text)):
            grams = (contexts + text.hashes)[counted]
            # A shorter n-gram counts once for each different word that comes before it.
            all_of_them, counted = counted, counted[np.unique(grams, return_index=True)[1]]
            self._orders.insert(0, (Tally.of(grams), Tally.of(contexts[all_of_them]), Tally.of(contexts[counted])))

    def probabilities(self, text: Tokens) -> np.ndarray:
        found = np.full(len(text.hashes), 1 / POSSIBLE_WORDS)
        for (grams, totals, followers), contexts in zip(self._orders, _contexts(text), strict=True):
            own, total = (grams.count(contexts + text.hashes) - DISCOUNT).clip(min=0), totals.count(contexts)
            found = np.divide(own + DISCOUNT * followers.count(contexts) * found, total, out=found, where=total > 0)
        return found


def _contexts(text: Tokens) -> list[np.ndarray]:
    """For each token, a hash of the none, one and two before it in its line."""
    one = mixed(np.roll(text.hashes, 1))  # the last token ends a line, and so can start the first
    two = mixed(one + np.where(np.roll(text.ends_line, 1), 0, mixed(np.roll(one, 1))))
    return [np.zeros_like(one), one, two]
