"""The sentences whose translation changed most."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from sacrebleu import CHRF

from bt_hf.corpus import spread
from bt_hf.files import lines_in
from bt_hf.pipeline.results import START, Results

_SHOWN = 5  # each way
_COMPARED = 2_000  # over all sets: sentence chrF is the slowest part of the page


@dataclass(frozen=True)
class Change:
    set_name: str
    source: str
    reference: str
    before: str
    after: str
    chrf_before: float
    chrf_after: float

    @property
    def gain(self) -> float:
        return self.chrf_after - self.chrf_before


@dataclass(frozen=True)
class Changes:
    system: str
    is_kept: bool
    total: int
    compared: int
    better: int
    worse: int
    best: list[Change]
    worst: list[Change]


def most_changed(results: Results, folder: Path, label: str | None = None) -> Changes | None:
    system, chrf = results.forward.best_trained, CHRF()
    tables = {
        name: table
        for name in results.forward.test_sets
        if (table := _side_by_side(results, folder, name, system)) is not None
    }
    rows = [
        (name, row) for name, table in tables.items() for row in spread(table, _COMPARED // len(tables)).to_pylist()
    ]
    changes = [
        Change(
            name,
            **row,
            chrf_before=chrf.sentence_score(row["before"], [row["reference"]]).score,
            chrf_after=chrf.sentence_score(row["after"], [row["reference"]]).score,
        )
        for name, row in rows
        if row["before"] != row["after"]
    ]
    changes.sort(key=lambda change: -abs(change.gain))
    better, worse = [c for c in changes if c.gain > 0], [c for c in changes if c.gain < 0]
    if not better and not worse:
        return None
    total = sum(map(len, tables.values()))
    is_kept = system == results.forward.chosen
    return Changes(label or system, is_kept, total, len(rows), len(better), len(worse), better[:_SHOWN], worse[:_SHOWN])


def _side_by_side(results: Results, folder: Path, name: str, system: str) -> pa.Table | None:
    forward = results.forward
    files = {
        "source": forward.sets[name].source,
        "reference": forward.sets[name].reference,
        "before": forward.translations[name][START],
        "after": forward.translations[name][system],
    }
    columns = {role: lines_in(folder / file) if (folder / file).is_file() else [] for role, file in files.items()}
    return pa.table(columns) if len({len(lines) for lines in columns.values()}) == 1 and columns["source"] else None
