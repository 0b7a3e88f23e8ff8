"""The one way in for every corpus: sources to batches of tidy rows."""

import logging
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bt_hf.corpus.counts import Reason
from bt_hf.corpus.damage import damaged_rows, refuse_damaged
from bt_hf.corpus.direction import check_direction
from bt_hf.corpus.files import Part, Row
from bt_hf.corpus.formats import hub, read_part
from bt_hf.corpus.language_id import is_natural
from bt_hf.corpus.lines import MAX_LINE
from bt_hf.corpus.locating import locate
from bt_hf.corpus.misalignment import judged
from bt_hf.corpus.pairing import paired
from bt_hf.corpus.repair import repair_all
from bt_hf.errors import CorpusError
from bt_hf.recipe.sources import CleanSettings, ParallelFiles, Source

logger = logging.getLogger(__name__)

ROW_ID, DROP_REASON = "row_id", "drop_reason"  # not `id`, which is Indonesian

_BATCH_ROWS = 10_000
_BATCH_CHARACTERS = 2_000_000
_ROWS_AT_ONCE = 50  # between two looks at a batch's size
_SAMPLE_ROWS = 1000


class Document:
    """One file, one pair of parallel files, or one Hub dataset, which has no `part`."""

    def __init__(self, source: Source, part: Part, languages: Sequence[str], settings: CleanSettings) -> None:
        self.source, self.part, self._languages, self._settings = source, part, languages, settings
        self.name = " and ".join(map(str, part)) or source.path
        self.is_pipe = any(file.is_pipe for file in part)
        self.lines_read = 0  # blank ones included

    def batches(self) -> Iterator[pa.RecordBatch]:
        """The rows that are not blank: `row_id`, a text for each language, and `drop_reason`.

        `row_id` is the row's line in a text file or a table, or else its place among the rows, counted from 1.
        `drop_reason` is null unless reading has shown that the row is unfit for training.
        """
        batches = self._tidy_batches(_BATCH_ROWS)
        if self.is_pipe and (first := next(batches, None)):  # `check` could not look at it
            self._check_sample(first)
            batches = chain([first], batches)
        if self.source.check_text:
            batches = self._with_unfit_rows_marked(batches)
        yield from batches
        for note in chain.from_iterable(file.notes for file in self.part):
            logger.info("%s", note)

    def check_start(self) -> bool:
        """Raise if the first rows show that the text is not what it is given as. Return whether there are any."""
        first = next(self._tidy_batches(_SAMPLE_ROWS), None)
        if first:
            self._check_sample(first)
        return bool(first)

    def _check_sample(self, batch: pa.RecordBatch) -> None:
        columns = (batch[language][:_SAMPLE_ROWS].to_pylist() for language in self._languages)
        sample = list(zip(*columns, strict=True))
        if self.source.check_text:
            refuse_damaged(sample, self._languages, self.name)
        check_direction(sample, self._languages, self.source, self.name)

    def _tidy_batches(self, size: int) -> Iterator[pa.RecordBatch]:
        rows = read_part(self.part, self._languages) if self.part else hub.read(self.source, self._languages)
        self.lines_read = 0
        while some := _take(rows, size):
            row_ids = np.arange(len(some)) + self.lines_read + 1
            self.lines_read += len(some)
            columns = [repair_all(list(map(itemgetter(side), some))) for side in range(len(self._languages))]
            lengths = np.max([pc.utf8_length(column).to_numpy() for column in columns], axis=0)
            if lengths.max() > MAX_LINE:
                number = row_ids[lengths.argmax()]
                raise CorpusError(f"{self.name}, row {number:,} is longer than {MAX_LINE:,} characters. Split it up.")
            batch = pa.record_batch([row_ids, *columns, pa.nulls(len(some), pa.string())], row_schema(self._languages))
            if lengths.any():
                yield batch if lengths.all() else batch.filter(lengths > 0)

    def _with_unfit_rows_marked(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        languages = self._languages
        if self._settings.non_text:
            batches = (_with_reasons(batch, damaged_rows(batch.select(languages))) for batch in batches)
        if not (self._settings.mismatched and len(languages) == 2 and all(map(is_natural, languages))):
            yield from batches
            return
        for batch, are_misaligned in judged(batches, languages, self.name):
            yield _with_reasons(batch, dict.fromkeys(np.flatnonzero(are_misaligned).tolist(), Reason.MISALIGNED))


def _with_reasons(batch: pa.RecordBatch, reasons: dict[int, Reason]) -> pa.RecordBatch:
    if not reasons:
        return batch
    column = batch[DROP_REASON].to_pylist()
    for row, reason in reasons.items():
        column[row] = reason.value
    return batch.set_column(batch.num_columns - 1, DROP_REASON, pa.array(column, pa.string()))


def _take(rows: Iterator[Row], count: int) -> list[Row]:
    """Fewer rows if they are long."""
    taken: list[Row] = []
    size = 0
    while len(taken) < count and size < _BATCH_CHARACTERS and (some := list(islice(rows, _ROWS_AT_ONCE))):
        taken += some
        size += sum(map(len, chain.from_iterable(some)))
    return taken


def documents(source: Source, languages: Sequence[str], settings: CleanSettings | None = None) -> Iterator[Document]:
    for part in [()] if hub.is_dataset(source) else locate(source, languages):
        yield Document(source, part, languages, settings or CleanSettings())


def read(sources: Sequence[Source], languages: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """Stream every row that is not blank, with a string column for each language."""
    unjudged = CleanSettings(non_text=False, mismatched=False)
    for source in paired(sources, languages):
        for document in documents(source, languages, unjudged):
            yield from (batch.select(languages) for batch in document.batches())


def row_schema(languages: Sequence[str]) -> pa.Schema:
    return pa.schema([(ROW_ID, pa.int64()), *text_schema(languages), (DROP_REASON, pa.string())])


def text_schema(languages: Sequence[str]) -> pa.Schema:
    return pa.schema([(language, pa.string()) for language in languages])


def describe(sources: Sequence[Source]) -> str:
    return ", ".join(map(_describe, sources))


def _describe(source: Source) -> str:
    if isinstance(source, ParallelFiles):
        return f"{source.path} and {source.second.path}"
    return "standard input" if source.path == "-" else source.path
