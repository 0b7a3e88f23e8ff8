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
from bt_hf.recipe.sources import CleanSettings, Source

_BATCH_ROWS = 10_000
_BATCH_CHARACTERS = 2_000_000


ROW_ID, DROP_REASON = "row_id", "drop_reason"  # not `id`, which is Indonesian


class Document:
    """One file, one pair of parallel files, or one Hub dataset. It can be read once."""

    def __init__(self, name: str, rows: Iterator[Row], languages: Sequence[str], part: Part = ()) -> None:
        self.name, self.part, self._rows, self._languages = name, part, rows, languages
        self.lines_read = 0  # blank ones included

    def batches(self) -> Iterator[pa.RecordBatch]:
        """The rows that are not blank: `row_id`, a text for each language, and `drop_reason`.

        `row_id` is the row's line in a text file, or else its place among the rows, counted from 1.
        `drop_reason` is null unless reading has shown that the row is unfit for training.
        """
        for rows in _in_batches(self._rows):
            numbers = [self.lines_read + number for number, row in enumerate(rows, 1) if any(row)]
            self.lines_read += len(rows)
            texts = [[row[side] for row in rows if any(row)] for side in range(len(self._languages))]
            if numbers:
                yield pa.record_batch([numbers, *texts, [None] * len(numbers)], schema=row_schema(self._languages))


def documents(source: Source, languages: Sequence[str], settings: CleanSettings | None = None) -> Iterator[Document]:
    if hub.is_dataset(source):
        yield Document(source.path, tidy_rows(hub.read(source, languages), source.path), languages)
        return
    for part in locate(source, languages):
        rows = tidy_rows(read_part(part, languages), part_name(part))
        if part[0].is_pipe:  # `check` could not look at it
            sample = next(_in_batches(islice(rows, SAMPLE_ROWS)), [])
            check_direction(list(filter(any, sample)), languages, source, part_name(part))
            rows = chain(sample, rows)
        yield Document(part_name(part), rows, languages, part)


def read(sources: Sequence[Source], languages: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """Stream every row that is not blank, with a string column for each language."""
    for source in sources:
        for document in documents(source, languages):
            yield from (batch.select(languages) for batch in document.batches())


def row_schema(languages: Sequence[str]) -> pa.Schema:
    return pa.schema([(ROW_ID, pa.int64()), *text_schema(languages), (DROP_REASON, pa.string())])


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
    return next(_in_batches(islice(filter(any, rows), SAMPLE_ROWS)), [])
