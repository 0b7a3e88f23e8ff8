"""Cleaning as a stream, for text that is not kept in a run folder."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from bt_hf.corpus.cleaner import Cleaner
from bt_hf.corpus.counts import Counts
from bt_hf.corpus.dropping import EARLY_CHECK_ROWS, drop_rows
from bt_hf.corpus.held_out import HeldOut
from bt_hf.corpus.pairing import paired
from bt_hf.corpus.reading import describe, documents
from bt_hf.corpus.rules import TooLong
from bt_hf.progress import progress
from bt_hf.ranks import usable_cores
from bt_hf.recipe.sources import CleanSettings, Source
from bt_hf.workers import in_parallel

_BATCHES_WITHOUT_WORKERS = 20  # these are cleaned sooner than a worker starts


def clean(
    sources: Sequence[Source],
    languages: Sequence[str],
    settings: CleanSettings,
    counts: Counts,
    *,
    held_out: HeldOut | None = None,
    too_long: TooLong | None = None,
    limit: int | None = None,
    rejects: Path | None = None,
) -> Iterator[pa.Table]:
    """The kept rows in order, each with the number of its line. `counts` is filled along the way."""
    names: deque[str] = deque()  # of the documents whose batches are being cleaned

    def batches() -> Iterator[pa.RecordBatch]:
        for source in paired(sources, languages):
            for document in documents(source, languages, settings):
                for batch in document.batches():
                    names.append(document.name)
                    yield batch

    cleaner = Cleaner(languages, settings, held_out or HeldOut([]), too_long)
    cleaned = in_parallel(cleaner, batches(), usable_cores(), _BATCHES_WITHOUT_WORKERS)
    read_before = 0
    with progress("Cleaning", None, "rows") as bar:
        for kept in drop_rows(((names.popleft(), rows) for rows in cleaned), languages, counts, rejects, limit):
            if read_before < EARLY_CHECK_ROWS <= counts.read:
                counts.require_most_kept(settings, describe(sources), rejects)
            bar.update(counts.read - read_before)
            read_before = counts.read
            yield kept
