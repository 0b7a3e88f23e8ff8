"""The one way in for every corpus: sources to batches of tidy rows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import pyarrow as pa

from bt_hf.corpus.direction import SAMPLE_ROWS, check_direction
from bt_hf.corpus.files import Row
from bt_hf.corpus.formats import hub, read_part
from bt_hf.corpus.lines import MAX_LINE, tidy
from bt_hf.corpus.locating import Part, locate
from bt_hf.errors import CorpusError
from bt_hf.recipe.sources import Source

_BATCH_ROWS = 10_000
_BATCH_CHARACTERS = 2_000_000


def read(sources: Sequence[Source], languages: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """Stream every row that is not blank, with a string column for each language."""
    for source in sources:
        for columns in read_batches(source, languages):
            yield pa.record_batch(columns, schema=text_schema(languages))


def read_batches(source: Source, languages: Sequence[str]) -> Iterator[list[Sequence[str]]]:
    """One source's rows, a bounded number at a time, as a column of texts for each language."""
    for rows in _in_batches(_source_rows(source, languages)):
        yield [[row[side] for row in rows] for side in range(len(languages))]


def text_schema(languages: Sequence[str]) -> pa.Schema:
    return pa.schema([(language, pa.string()) for language in languages])


def describe(sources: Sequence[Source]) -> str:
    return ", ".join("standard input" if source.path == "-" else source.path for source in sources)


def part_name(part: Part) -> str:
    return " and ".join(map(str, part))


def tidy_rows(rows: Iterable[Row], name: str) -> Iterator[Row]:
    for number, row in enumerate(rows, 1):
        texts = tuple(map(tidy, row))
        if len(texts[0]) > MAX_LINE or len(texts[-1]) > MAX_LINE:
            raise CorpusError(f"{name}, row {number:,} is longer than {MAX_LINE:,} characters. Split it up.")
        if any(texts):
            yield texts


def _in_batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += len(row[0]) + len(row[-1])
        if len(batch) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def first_rows(rows: Iterator[Row]) -> list[Row]:
    return next(_in_batches(islice(rows, SAMPLE_ROWS)), [])


def _source_rows(source: Source, languages: Sequence[str]) -> Iterator[Row]:
    if hub.is_dataset(source):
        yield from tidy_rows(hub.read(source, languages), source.path)
        return
    for part in locate(source, languages):
        rows = tidy_rows(read_part(part, languages), part_name(part))
        if part[0].is_pipe:  # `check` could not look at it
            sample = first_rows(rows)
            check_direction(sample, languages, source, part_name(part))
            rows = chain(sample, rows)
        yield from rows
