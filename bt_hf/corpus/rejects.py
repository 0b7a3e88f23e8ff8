"""The file of dropped rows, written to be opened in a spreadsheet."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

Reject = tuple[int, str, str, Sequence[str]]  # the row's id, the reason, the corpus and the texts

_FORMULA_NUMBER_OR_DATE = re.compile(r"[=+\-@]|\W*+\d[\W\d]*+$")


@contextmanager
def rejects_writer(path: Path | None, languages: Sequence[str]) -> Iterator[Callable[[Iterable[Reject]], None]]:
    if path is None:
        yield lambda rejects: None
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(["row", "reason", "corpus", *languages])
        yield lambda rejects: writer.writerows(
            [row, reason, as_spreadsheet_text(corpus), *map(as_spreadsheet_text, texts)]
            for row, reason, corpus, texts in rejects
        )


def as_spreadsheet_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from computing or reformatting a cell."""
    return f"'{cell}" if _FORMULA_NUMBER_OR_DATE.match(cell) else cell
