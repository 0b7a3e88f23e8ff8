"""Text as a list of shards: Arrow files that are named by their content."""

import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import xxhash

from bt_hf.files import digest_of, is_intact, rename_in

SUFFIX = ".arrow"
LARGEST_SHARD = 16_000
_SMALLEST_SHARD = 500
_GROWTH = 16  # a shard holds a sixteenth as many rows as come before it


class Origin(NamedTuple):
    """Where a shard's rows were read. It is no part of their content, so a file can come before or after others."""

    source: int = 0  # its place in the recipe's list
    document: str = ""
    lines_before: int = 0  # in the documents before that one


@dataclass(frozen=True)
class Shard:
    file: Path
    rows: int
    origin: Origin

    @property
    def digest(self) -> str:
        return self.file.stem

    def read(self) -> pa.Table:
        return open_arrow(self.file)


@dataclass(frozen=True)
class Text:
    shards: tuple[Shard, ...]

    def __len__(self) -> int:
        return sum(shard.rows for shard in self.shards)

    @cached_property
    def digest(self) -> str:
        return digest_of([shard.digest for shard in self.shards if shard.rows])

    @property
    def placed_digest(self) -> str:
        """The digest of the rows and of where they were read, for a stage that passes that on."""
        return digest_of([[shard.digest, shard.origin.source, shard.origin.lines_before] for shard in self.shards])

    @cached_property
    def table(self) -> pa.Table:
        """All its rows, mapped into memory and not read."""
        return pa.concat_tables(shard.read() for shard in self.shards)

    def head(self, rows: int) -> Text:
        """The first shards, as many as hold that many rows."""
        taken = []
        for shard in self.shards:
            taken.append(shard)
            rows -= shard.rows
            if rows <= 0:
                break
        return Text(tuple(taken))

    def of_source(self, number: int) -> Text:
        return Text(tuple(shard for shard in self.shards if shard.origin.source == number))


def cut_into_shards(batches: Iterable[pa.RecordBatch], largest: int) -> Iterator[pa.Table]:
    """Cuts depend on position alone, so appended rows change the last shard and no other.

    Shards start small and grow, so that the last one is always a small part of the whole.
    """
    done = 0
    pending: pa.Table | None = None
    for batch in batches:
        pending = pa.table(batch) if pending is None else pa.concat_tables([pending, pa.table(batch)])
        while len(pending) >= (size := min(largest, max(_SMALLEST_SHARD, done // _GROWTH))):
            yield pending.slice(0, size)
            pending, done = pending.slice(size), done + size
    if pending:
        yield pending


def rows_at(text: Text, rows: np.ndarray, largest: int = LARGEST_SHARD) -> Iterator[tuple[pa.Table, Origin]]:
    """Those rows in their order in the text, cut into new shards that each keep to one document."""
    wanted = np.zeros(len(text), bool)
    wanted[rows] = True
    masks = np.split(wanted, np.cumsum([shard.rows for shard in text.shards])[:-1])
    for origin, parts in groupby(zip(text.shards, masks, strict=True), key=lambda part: part[0].origin):
        batches = (batch for shard, mask in parts for batch in shard.read().filter(mask).to_batches())
        yield from ((table, origin) for table in cut_into_shards(batches, largest))


def write_shard(rows: pa.Table, folder: Path, origin: Origin) -> Shard:
    """Equal rows give one file, whichever process writes them."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        if len(rows):  # copied into one batch, since the bytes of a slice depend on what it was cut from
            writer.write_batch(pa.concat_batches(rows.to_batches()))
    content = memoryview(sink.getvalue())
    file = folder / f"{xxhash.xxh3_128_hexdigest(content)}{SUFFIX}"
    if not is_intact(file, file.stem):
        aside = folder / f".{uuid.uuid4().hex}.new"
        folder.mkdir(parents=True, exist_ok=True)
        try:
            aside.write_bytes(content)
            rename_in(aside, file)
        finally:
            aside.unlink(missing_ok=True)
    return Shard(file, len(rows), origin)


def open_arrow(path: Path) -> pa.Table:
    """The rows of an Arrow stream, mapped into memory and not read."""
    with pa.memory_map(str(path)) as mapped:  # the mapping outlives its file descriptor
        return pa.ipc.open_stream(mapped).read_all()
