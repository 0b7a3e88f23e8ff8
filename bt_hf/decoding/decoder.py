"""The contract between the engines and everything that uses them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Protocol

from bt_hf.errors import RunError

Precision = Literal["float32", "int8", "float16", "bfloat16"]


@dataclass(frozen=True)
class Search:
    """Every search setting. None is ever taken from a checkpoint."""

    beam_size: int = 1
    sample_from: int = 1  # the number of most likely tokens to draw from; 0 is all of them

    @property
    def is_random(self) -> bool:
        return self.sample_from != 1


GREEDY = Search()
BEAM = Search(beam_size=5)


@dataclass(frozen=True)
class Batch:
    sources: list[list[int]]  # as the encoder reads them
    max_length: int  # of an output, with its end token
    seed: int = 0
    allows_unknown: bool = False  # for a caller that replaces each <unk>

    def banned(self, always: list[int], unknown: int) -> list[int]:
        return [id_ for id_ in always if not (self.allows_unknown and id_ == unknown)]


class Hypothesis(NamedTuple):
    ids: list[int]  # without the start and end tokens
    score: float  # the mean log-probability of its tokens
    finished: bool  # false if it reached `max_length` without an end token


class Decoder(Protocol):
    name: str

    def decode(self, batches: Sequence[Batch], search: Search) -> Iterator[list[Hypothesis]]:
        """The best hypothesis of each source, batch by batch, in order. Equal seeds give equal samples."""

    def score(self, sources: list[list[int]], targets: list[list[int]]) -> list[list[float]]:
        """The log-probability of each target's tokens and of its end token."""

    def close(self) -> None: ...


def is_out_of_memory(message: str) -> bool:
    """In the words of CUDA, torch or cuBLAS."""
    return "out of memory" in message or "CUBLAS_STATUS_ALLOC_FAILED" in message


class MemoryBackOff:
    """Splits batches once the GPU has run out of memory, and remembers the size that was too much."""

    def __init__(self) -> None:
        self._too_many_tokens = float("inf")

    def run(self, decode: Callable[[Batch], list[Hypothesis]], batch: Batch) -> list[Hypothesis]:
        rows, tokens = len(batch.sources), sum(map(len, batch.sources))
        if rows == 1 or tokens < self._too_many_tokens:
            try:
                return decode(batch)
            except (RuntimeError, RunError) as error:
                if rows == 1 or not is_out_of_memory(str(error)):
                    raise
                self._too_many_tokens = tokens
        first = replace(batch, sources=batch.sources[: rows // 2], seed=batch.seed * 2 % 2**31)
        second = replace(batch, sources=batch.sources[rows // 2 :], seed=first.seed + 1)
        return self.run(decode, first) + self.run(decode, second)
