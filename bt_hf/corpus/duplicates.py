"""Remembering the rows seen so far, in eight bytes each."""

from collections.abc import Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

HASH = "row_hash"


def row_hashes(columns: Sequence[Sequence[str]]) -> np.ndarray:
    rows = map("\t".join, zip(*columns, strict=True))
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, rows)), np.uint64)


class Seen:
    """Sorted runs of hashes, merged like the digits of a binary counter, so that there are few of them."""

    def __init__(self) -> None:
        self._runs: list[np.ndarray] = []

    def repeats(self, hashes: np.ndarray) -> np.ndarray:
        """For each row, whether it came before, in this batch or an earlier one."""
        new, first_rows = np.unique(hashes, return_index=True)
        for run in self._runs:
            unseen = run.take(run.searchsorted(new), mode="clip") != new
            new, first_rows = new[unseen], first_rows[unseen]
        self._add(new)
        repeated = np.ones(len(hashes), bool)
        repeated[first_rows] = False
        return repeated

    def _add(self, run: np.ndarray) -> None:
        while self._runs and len(self._runs[-1]) < 2 * len(run):
            run = np.concatenate([self._runs.pop(), run])
            run.sort(kind="stable")  # merges two sorted halves in linear time
        if len(run):
            self._runs.append(run)
