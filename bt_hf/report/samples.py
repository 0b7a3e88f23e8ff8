"""A few of the dropped rows of a corpus of any size. A stage that has been deleted just gives none."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

from bt_hf.corpus.rejects import as_spreadsheet_text
from bt_hf.pipeline.results import CountsRecord, Results

_EXAMPLES = 2  # for each reason
_HEAD = 130_000  # characters, which is under the csv module's limit for one cell

Example = dict[str, str]  # by language


@dataclass(frozen=True)
class Cleaning:
    name: str
    counts: CountsRecord
    examples: dict[str, list[Example]]  # by reason


def cleanings(results: Results, folder: Path) -> list[Cleaning]:
    made = {f"synthetic {c.source}-{c.target} pairs, round {c.round}": c.counts for c in results.corpora}
    return [
        Cleaning(name, counts, _examples(folder / counts.rejects) if counts.rejects else {})
        for name, counts in (results.cleaning | made).items()
    ]


def _examples(rejects: Path) -> dict[str, list[Example]]:
    if not rejects.is_file():
        return {}
    with rejects.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        head = file.read(_HEAD)
    rows = list(csv.DictReader(io.StringIO(head, newline=""), delimiter="\t", restkey="corpus", restval=""))
    examples: dict[str, list[Example]] = {}
    for row in rows[:-1] if len(head) == _HEAD else rows:
        found = examples.setdefault(row.pop("reason"), [])
        del row["row"], row["corpus"]  # the corpus is a local path
        example = {language: _as_written(cell) for language, cell in row.items()}
        if len(found) < _EXAMPLES and example not in found:
            found.append(example)
    return examples


def _as_written(cell: str) -> str:
    """Without the apostrophe that guards a cell from spreadsheets."""
    return cell[1:] if as_spreadsheet_text(cell[1:]) == cell else cell
