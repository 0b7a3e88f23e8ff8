"""The order of training: which rows make up each step's batch. It is the same on any number of ranks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import NamedTuple

import numpy as np

_POOL_BATCHES = 400  # sorted together: more leaves less padding


class Stream(NamedTuple):
    """One corpus's place in the mix."""

    rows: range
    share: float
    real: bool
    empty_source: bool = False
    mass: float = 1.0  # its size times its weight


class Step(NamedTuple):
    rows: np.ndarray
    empty_source: bool


@dataclass(frozen=True)
class Mix:
    streams: Sequence[Stream]
    source_lengths: np.ndarray
    target_lengths: np.ndarray
    batch_tokens: int
    seed: int

    def steps(self, total: int, real_finish: float = 0.0) -> Iterator[Step]:
        """`total` batches, the last `real_finish` of them of real pairs alone."""
        finish = round(total * real_finish)
        yield from islice(self._endless(self.streams, phase=0), total - finish)
        if finish:
            yield from islice(
                self._endless([s._replace(share=s.mass) for s in self.streams if s.real], phase=1), finish
            )

    def steps_in(self, epochs: float) -> int:
        """The steps it takes to go through the synthetic pairs so many times, or the bitext if it is alone."""
        counted = [stream.rows for stream in self.streams if not stream.real] or [s.rows for s in self.streams]
        left = epochs * sum(map(len, counted))
        for number, step in enumerate(self._endless(self.streams, phase=0), 1):
            left -= sum(np.count_nonzero((step.rows >= rows.start) & (step.rows < rows.stop)) for rows in counted)
            if left <= 0:
                return number
        raise AssertionError("the steps never end")

    def _endless(self, streams: Sequence[Stream], phase: int) -> Iterator[Step]:
        """Draw a pool of rows in the set shares, cut it into batches of like length, and shuffle those."""
        rng = np.random.default_rng([self.seed, phase])
        streams = [stream for stream in streams if stream.share]
        shares = np.array([stream.share for stream in streams]) / sum(stream.share for stream in streams)
        quotas = shares * self._pool_rows(streams, shares)
        decks = [_Deck(stream.rows, rng) for stream in streams]
        for pool in count():
            sizes = np.floor(quotas * (pool + 1)) - np.floor(quotas * pool)
            drawn = [deck.draw(int(size)) for deck, size in zip(decks, sizes, strict=True)]
            steps = []
            for empty in {stream.empty_source for stream in streams}:  # these never share a batch with others
                rows = np.concatenate([r for r, s in zip(drawn, streams, strict=True) if s.empty_source == empty])
                steps += [Step(batch, empty) for batch in self._cut(rng.permutation(rows))]
            yield from (steps[number] for number in rng.permutation(len(steps)))

    def _pool_rows(self, streams: Sequence[Stream], shares: np.ndarray) -> int:
        """If it can be helped, no corpus comes round twice in a pool, where copies would share a batch."""
        batch_rows = max(1, self.batch_tokens / np.maximum(self.source_lengths, self.target_lengths).mean())
        one_pass = min(len(stream.rows) / share for stream, share in zip(streams, shares, strict=True))
        return round(np.clip(one_pass, batch_rows * _POOL_BATCHES / 20, batch_rows * _POOL_BATCHES))

    def _cut(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """Batches in which neither side, padded, is over the budget. A longer pair gets a batch to itself."""
        source, target = self.source_lengths[rows], self.target_lengths[rows]
        longer = np.maximum(source, target)
        order = np.lexsort((target - source, -longer))
        at = 0
        while at < len(rows):
            size = max(1, self.batch_tokens // int(longer[order[at]]))
            yield rows[order[at : at + size]]
            at += size


class _Deck:
    """Deals every row once before it deals any again."""

    def __init__(self, rows: range, rng: np.random.Generator) -> None:
        self._rows, self._rng = rows, rng
        self._left = np.empty(0, np.int64)

    def draw(self, size: int) -> np.ndarray:
        while len(self._left) < size:
            self._left = np.concatenate([self._left, self._rows.start + self._rng.permutation(len(self._rows))])
        drawn, self._left = self._left[:size], self._left[size:]
        return drawn
