"""Which pieces of one side of a bitext translate each piece of the other: IBM Model 1, drawn to the diagonal."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

_ITERATIONS = 5
_DIAGONAL_PULL = 2.0
LONGEST_SENTENCE = 60  # in pieces; longer ones cost much and tell little
_LEAST_SHARE = 0.05


def translations(ours: Sequence[list[int]], theirs: Sequence[list[int]]) -> dict[int, dict[int, float]]:
    """For each of our ids, the share of its occurrences that align with each of theirs."""
    pairs = [pair for pair in zip(ours, theirs, strict=True) if all(0 < len(ids) <= LONGEST_SENTENCE for ids in pair)]
    if not pairs:
        return {}
    # One link for each of our tokens and each token of its translation.
    links = np.concatenate([(np.array(a)[:, None] << 32 | np.array(b)).ravel() for a, b in pairs])
    priors = np.concatenate([_diagonal(len(a), len(b)).ravel() for a, b in pairs])
    choices = np.concatenate([np.full(len(a), len(b)) for a, b in pairs])
    token = np.repeat(np.arange(len(choices)), choices)
    kinds, kind = np.unique(links, return_inverse=True)
    our_id, their_id = kinds >> 32, kinds & 0xFFFFFFFF

    probability = np.ones(len(kinds))
    for _ in range(_ITERATIONS):
        scores = probability[kind] * priors
        counts = np.bincount(kind, scores / np.bincount(token, scores)[token])
        probability = counts / np.bincount(their_id, counts)[their_id]

    shares = counts / np.bincount(our_id, counts)[our_id]
    found: dict[int, dict[int, float]] = defaultdict(dict)
    for at in np.flatnonzero(shares >= _LEAST_SHARE):
        found[int(our_id[at])][int(their_id[at])] = float(shares[at])
    return dict(found)


def _diagonal(rows: int, columns: int) -> np.ndarray:
    places = (np.arange(rows)[:, None] + 0.5) / rows - (np.arange(columns) + 0.5) / columns
    return np.exp(-_DIAGONAL_PULL * np.abs(places))
