"""Rows on their way out: Arrow files for the next stage, and TSV for people."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

_ROWS_PER_BATCH = 10_000


def write_arrow(batches: Iterable[pa.RecordBatch], path: Path) -> int:
    """Write an Arrow stream, whose bytes depend only on the rows, and return their number."""
    rest = iter(batches)
    first = next(rest, pa.record_batch({}))
    rows = 0
    with path.open("wb") as file, pa.ipc.new_stream(file, first.schema) as writer:
        for batch in _evenly_sized(chain([first], rest)):
            writer.write_batch(batch)
            rows += batch.num_rows
    return rows


def _evenly_sized(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    pending, room = [], _ROWS_PER_BATCH
    for batch in batches:
        while batch.num_rows >= room:
            yield pa.concat_batches([*pending, batch[:room]])
            batch, pending, room = batch[room:], [], _ROWS_PER_BATCH
        pending.append(batch)
        room -= batch.num_rows
    if room < _ROWS_PER_BATCH:
        yield pa.concat_batches(pending)


def open_arrow(path: Path) -> pa.Table:
    """The rows of an Arrow stream, mapped into memory and not read."""
    return pa.ipc.open_stream(pa.memory_map(str(path))).read_all()


def write_tsv(batches: Iterable[pa.RecordBatch], languages: Sequence[str], stream: BinaryIO) -> None:
    """UTF-8 with no header and no quoting, which tidy text never needs."""
    for batch in batches:
        rows = pc.binary_join_element_wise(*(batch[language] for language in languages), "\t")
        stream.write("\n".join([*rows.to_pylist(), ""]).encode())
    stream.flush()
