"""The order of training: which rows make up each step's batch. It is the same on any number of ranks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Literal, NamedTuple

import numpy as np

_POOL_BATCHES = 400  # sorted together: more leaves less padding


Origin = Literal["real", "synthetic", "empty", "replay"]


class CorpusSize(NamedTuple):
    origin: Origin
    weight: float
    pairs: int


@dataclass(frozen=True)
class Sizes:
    """The corpora of a mix, and the length of each of their pairs in tokens, end to end."""

    corpora: Sequence[CorpusSize]
    source_lengths: np.ndarray
    target_lengths: np.ndarray

    def pairs(self, origin: Origin) -> int:
        return sum(corpus.pairs for corpus in self.corpora if corpus.origin == origin)

    @property
    def target_tokens(self) -> int:
        return int(self.target_lengths.sum(dtype=np.int64))


class Stream(NamedTuple):
    """One corpus's place in the mix."""

    rows: range
    share: float
    origin: Origin
    weighted_size: float = 1.0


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
            real = [stream._replace(share=stream.weighted_size) for stream in self.streams if stream.origin == "real"]
            yield from islice(self._endless(real, phase=1), finish)

    def steps_in(self, epochs: float) -> int:
        """The steps it takes to go through the synthetic pairs so many times, or the bitext if it is alone."""
        counted = [stream.rows for stream in self.streams if stream.origin in ("synthetic", "empty")]
        counted = counted or [stream.rows for stream in self.streams if stream.origin == "real"]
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
        is_empty = [stream.origin == "empty" for stream in streams]
        shares = np.array([stream.share for stream in streams]) / sum(stream.share for stream in streams)
        quotas = shares * self._pool_rows(streams, shares)
        decks = [_Deck(stream.rows, rng) for stream in streams]
        for pool in count():
            sizes = np.floor(quotas * (pool + 1)) - np.floor(quotas * pool)
            drawn = [deck.draw(int(size)) for deck, size in zip(decks, sizes, strict=True)]
            steps = []
            for empty in sorted(set(is_empty)):  # these never share a batch with others
                rows = np.concatenate([part for part, own in zip(drawn, is_empty, strict=True) if own == empty])
                steps += [Step(batch, empty) for batch in self._cut(rng.permutation(rows))]
            yield from (steps[number] for number in rng.permutation(len(steps)))

    def _pool_rows(self, streams: Sequence[Stream], shares: np.ndarray) -> int:
        """If it can be helped, no pair is drawn twice into a pool, where its copies would share a batch."""
        batch_rows = max(1, self.batch_tokens / np.maximum(self.source_lengths, self.target_lengths).mean())
        one_pass = min(len(stream.rows) / share for stream, share in zip(streams, shares, strict=True))
        # One small corpus among others is repeated, so that the pool is large enough to sort.
        fewest = min(batch_rows * _POOL_BATCHES / 20, sum(len(stream.rows) for stream in streams))
        return round(np.clip(one_pass, fewest, batch_rows * _POOL_BATCHES))

    def _cut(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """Batches in which neither side, padded, is over the budget. A longer pair gets a batch to itself."""
        source, target = self.source_lengths[rows], self.target_lengths[rows]
        longer = np.maximum(source, target)
        order = np.lexsort((target - source, -longer))
        at = 0
        while at < len(rows):
            left, most = len(rows) - at, max(1, self.batch_tokens // int(longer[order[at]]))
            size = math.ceil(left / math.ceil(left / most))  # so that a few last rows do not get a whole step
            yield rows[order[at : at + size]]
            at += size


def mix_of(sizes: Sizes, real_share: float, replay_share: float, batch_tokens: int, seed: int) -> Mix:
    """The real, the synthetic and the replayed share are each split among their corpora by size times weight."""
    synthetic_share = (1 - real_share) * (1 - replay_share)
    shares = {"real": real_share * (1 - replay_share), "synthetic": synthetic_share, "replay": replay_share}
    groups = ["synthetic" if corpus.origin == "empty" else corpus.origin for corpus in sizes.corpora]
    weighted = np.array([corpus.pairs * corpus.weight for corpus in sizes.corpora])
    streams, start = [], 0
    for corpus, group, own in zip(sizes.corpora, groups, weighted.tolist(), strict=True):
        share = shares[group] * own / weighted[np.array(groups) == group].sum()
        streams.append(Stream(range(start, start + corpus.pairs), float(share), corpus.origin, own))
        start += corpus.pairs
    return Mix(streams, sizes.source_lengths, sizes.target_lengths, batch_tokens, seed)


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
