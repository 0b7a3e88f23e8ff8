"""Rows on their way out to people: TSV, and evenly spaced samples."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from bt_hf.corpus.files import STDIN, File, Row
from bt_hf.corpus.formats import delimited
from bt_hf.errors import CorpusError
from bt_hf.recipe.sources import Source

_LINES_PER_WRITE = 1000


def spread(table: pa.Table, count: int) -> pa.Table:
    """Up to `count` evenly spaced rows. Sliced, because `take` would first copy whole columns."""
    if count >= len(table):
        return table
    return pa.concat_tables(table.slice(number * len(table) // count, 1) for number in range(count))


def write_tsv(batches: Iterable[pa.Table], languages: Sequence[str], stream: BinaryIO) -> None:
    """Lines of UTF-8. Pairs get a header only if their first rows would be misread without one."""
    rows: Iterator[Row] = chain.from_iterable(
        zip(*(batch[language].to_pylist() for language in languages), strict=True) for batch in batches
    )
    if len(languages) > 1:
        top = list(islice(rows, delimited.SAMPLE_LINES))
        rows = chain([] if _reads_back(top, languages) else [languages], top, rows)
    lines = map(delimited.as_line if len(languages) > 1 else itemgetter(0), rows)
    while some := list(islice(lines, _LINES_PER_WRITE)):
        stream.write("\n".join([*some, ""]).encode())
    stream.flush()


def _reads_back(rows: list[Row], languages: Sequence[str]) -> bool:
    file = File(Path(STDIN), Source(path=STDIN, format="tsv"))
    try:
        return list(map(tuple, delimited.parse(map(delimited.as_line, rows), file, languages))) == rows
    except CorpusError:
        return False
