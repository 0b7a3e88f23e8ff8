"""Cleaning: split, judge and count the rows, and pass on those that are kept."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from bt_hf.corpus.counts import Counts
from bt_hf.corpus.held_out import HeldOut
from bt_hf.corpus.judging import KEPT, Judge
from bt_hf.corpus.reading import describe, read
from bt_hf.corpus.rejects import rejects_writer
from bt_hf.corpus.rules import TooLong
from bt_hf.progress import progress
from bt_hf.recipe.sources import CleanSettings, Source

_EARLY_VERDICT_ROWS = 50_000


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
) -> Iterator[pa.RecordBatch]:
    """The kept rows in order, each with its number and, for pairs, the index of its source.

    `counts` is filled along the way. If nothing is kept, one empty batch still gives the columns.
    """
    judge = Judge(languages, settings, held_out or HeldOut([]), too_long)
    batches = (
        (index, texts)
        for index, source in enumerate(sources)
        for texts in ([c.to_pylist() for c in b.columns] for b in read([source], languages))
    )
    first_id = kept_so_far = 0
    with rejects_writer(rejects, languages) as write_rejects, progress("Cleaning", None, "rows") as bar:
        for corpus, texts in batches:
            columns, reasons = judge.judge(texts)
            kept = np.flatnonzero(reasons == KEPT)
            if limit is not None and kept_so_far + len(kept) >= limit:
                kept = kept[: limit - kept_so_far]
                reasons = reasons[: kept.max(initial=-1) + 1]
            dropped = np.flatnonzero(reasons != KEPT).tolist()
            name = describe([sources[corpus]])
            write_rejects((first_id + row, reasons[row], name, [side[row] for side in columns]) for row in dropped)
            _count(counts, len(kept), reasons[dropped])
            if first_id < _EARLY_VERDICT_ROWS <= first_id + len(reasons):
                counts.require_most_kept(settings, describe(sources[: corpus + 1]), rejects)
            if len(kept):
                yield _batch(languages, columns, kept, first_id, corpus)
            first_id += len(reasons)
            kept_so_far += len(kept)
            bar.update(len(reasons))
            if kept_so_far == limit:
                break
    if not kept_so_far:
        yield _batch(languages, [[] for _ in languages], np.empty(0, np.int64), 0, 0)


def _count(counts: Counts, kept: int, reasons: np.ndarray) -> None:
    counts.read += kept + len(reasons)
    counts.kept += kept
    for reason, count in Counter(reasons).items():
        counts.dropped[reason] = counts.dropped.get(reason, 0) + count


def _batch(
    languages: Sequence[str], columns: Sequence[Sequence[str]], kept: np.ndarray, first_id: int, corpus: int
) -> pa.RecordBatch:
    arrays = {"row_id": pa.array(first_id + kept, pa.int64())}  # not `id`, which is Indonesian
    for language, texts in zip(languages, columns, strict=True):
        arrays[language] = pa.array(texts, pa.string()).take(kept)
    if len(languages) == 2:
        arrays["corpus"] = pa.array(np.full(len(kept), corpus, np.int16))
    return pa.record_batch(arrays)
