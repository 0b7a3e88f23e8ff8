"""Excel workbooks."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import table
from bt_hf.corpus.formats.cells import filled_columns
from bt_hf.corpus.formats.headers import TOP_ROWS, find_header
from bt_hf.errors import CorpusError

_MAX_UNPACKED_BYTES = 1 << 30  # openpyxl holds the workbook's strings in memory
_MAX_ROWS = 1 << 20  # Excel's own limit
_MAX_RATIO, _RATIO_APPLIES_FROM = 100, 16 << 20


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    file.require_random_access()
    with file.open() as stream:
        try:
            with closing(_load(stream, file)) as workbook:
                sheet = _choose_sheet(workbook, file, languages)
                yield from table.read(_rows(sheet), languages, file, f"{file}, sheet {sheet.title!r}")
        # A part that is missing is a KeyError, and one that is not XML a SyntaxError.
        except (BadZipFile, KeyError, SyntaxError, ValueError) as error:
            raise CorpusError(
                f"{file} is empty, damaged, encrypted or not xlsx ({error}). Save it again as xlsx."
            ) from error


def _load(stream: BinaryIO, file: File) -> Any:
    with ZipFile(stream) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    limit = min(_MAX_UNPACKED_BYTES, max(_RATIO_APPLIES_FROM, _MAX_RATIO * file.path.stat().st_size))
    if unpacked > limit:
        raise CorpusError(
            f"{file} unpacks to {unpacked >> 20:,} MiB, over its limit of {limit >> 20:,}. Save it as CSV."
        )
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not use
        return load_workbook(stream, read_only=True, data_only=True, keep_links=False)


def _choose_sheet(workbook: Any, file: File, languages: Sequence[str]) -> Any:
    """The sheet asked for, or the only one with a header for the languages, or the only one with a table."""
    sheets, wanted = workbook.worksheets, file.source.sheet
    if wanted is not None:
        fits = [sheet for sheet in sheets if sheet.title.casefold() == wanted.casefold()]
    else:
        tops = {sheet: [cells for _, cells in islice(_rows(sheet), TOP_ROWS)] for sheet in sheets}
        named = [sheet for sheet in sheets if find_header(tops[sheet], languages, file.source, str(file))]
        filled = [
            sheet for sheet in sheets if any(len(filled_columns(cells)) >= len(languages) for cells in tops[sheet])
        ]
        fits = named or filled or sheets[:1]
    if len(fits) != 1:
        problem = f"has no sheet {wanted!r}" if wanted else "has several sheets that could hold the text"
        titles = ", ".join(repr(sheet.title) for sheet in fits or sheets)
        raise CorpusError(f"{file} {problem}. Set `sheet` to one of {titles}.")
    return fits[0]


def _rows(sheet: Any) -> Iterator[table.NumberedCells]:
    sheet.reset_dimensions()  # some programs record a wrong size, and openpyxl would stop there
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > _MAX_ROWS:
            raise ValueError(f"a sheet has at most {_MAX_ROWS:,} rows")
        yield number, ["" if cell.data_type == "e" else _as_text(cell.value) for cell in cells]


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return unescape(value)  # Excel writes a carriage return as _x000D_
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value)
