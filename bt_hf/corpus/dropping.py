"""The step of cleaning and filtering that sees the whole text: it drops duplicates and unfit rows, and counts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from bt_hf.corpus.counts import Counts, Reason
from bt_hf.corpus.duplicates import HASH, Seen
from bt_hf.corpus.reading import DROP_REASON, ROW_ID
from bt_hf.corpus.rejects import rejects_writer

EARLY_CHECK_ROWS = 50_000  # after so many, a corpus that is mostly dropped is refused


def drop_rows(
    parts: Iterable[tuple[str, pa.Table]],
    languages: Sequence[str],
    counts: Counts,
    rejects: Path | None = None,
    limit: int | None = None,
) -> Iterator[pa.Table]:
    """The kept rows of each part, until `limit` are kept. A part is a document's name, and rows with `drop_reason`.

    `counts` is filled along the way.
    """
    seen = Seen()
    with rejects_writer(rejects, languages) as write_rejects:
        for document, rows in parts:
            is_duplicate = np.zeros(len(rows), bool)
            if HASH in rows.column_names:
                is_duplicate = seen.repeats(rows[HASH].to_numpy())
                rows = rows.drop_columns(HASH)
            is_kept = rows[DROP_REASON].is_null().to_numpy() & ~is_duplicate
            if limit is not None and counts.kept + is_kept.sum() >= limit:
                end = int(np.flatnonzero(is_kept)[limit - counts.kept - 1]) + 1
                rows, is_kept, is_duplicate = rows[:end], is_kept[:end], is_duplicate[:end]

            dropped = rows.filter(~is_kept).to_pydict()
            reasons = [
                Reason.DUPLICATE.value if repeats else reason
                for reason, repeats in zip(dropped[DROP_REASON], is_duplicate[~is_kept], strict=True)
            ]
            texts = zip(*(dropped[language] for language in languages), strict=True)
            write_rejects(zip(dropped[ROW_ID], reasons, [document] * len(reasons), texts, strict=True))
            counts.read += len(rows)
            counts.kept += len(rows) - len(reasons)
            counts.dropped = dict(Counter(counts.dropped) + Counter(reasons))

            yield rows.filter(is_kept).drop_columns(DROP_REASON)
            if counts.kept == limit:
                return
