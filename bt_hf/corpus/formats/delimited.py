"""TSV and CSV. A quote in TSV is plain text, unless a spreadsheet evidently wrote the file."""

import _csv
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from bt_hf.corpus.files import File, OneLanguageError, Row
from bt_hf.corpus.formats import table
from bt_hf.corpus.formats.headers import find_header
from bt_hf.errors import CorpusError

SAMPLE_LINES = table.SAMPLE_ROWS
_TABBED_SHARE = 0.2  # fewer tabs than this are strays in a text of one language
_SEPARATORS = "\t;,|"  # on a tie, the one that is rarer in prose
_MIN_WRAPPED_CELLS = 3  # fewer may be quoted speech
_EXCEL_HINT = re.compile(r'"?sep=(.)"?', re.IGNORECASE)
_CODE_FENCE = re.compile(r"```\w*")
_QUOTED = r'"(?:[^"]|"")*+"'
_QUOTED_CELL = re.compile(_QUOTED)
_SPREADSHEET_CELL = rf'(?:{_QUOTED}|[^"\t\n]*+)'
# The sample may end in the middle of a quoted cell.
_SPREADSHEET_TSV = re.compile(rf'(?:{_SPREADSHEET_CELL}[\t\n])*+(?:"(?:[^"]|"")*+)?')


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    return parse(file.lines(), file, languages)


def parse(lines: Iterator[str], file: File, languages: Sequence[str]) -> Iterator[Row]:
    sample = list(islice(lines, SAMPLE_LINES))
    if sample and _CODE_FENCE.fullmatch(sample[0]):
        raise CorpusError(f"{file}, line 1 is a Markdown code fence. Remove the ``` lines.")
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
        separator, sample[0] = hint[1], ""
    else:
        separator = _find_separator(sample, file, languages)
    quoted = file.source.quoted
    if quoted is None:
        quoted = separator != "\t" or is_spreadsheet_tsv(sample)
    split = _quoted_rows if quoted else _bare_rows
    yield from table.read(split(chain(sample, lines), separator, file), languages, file, str(file))


def _find_separator(sample: list[str], file: File, languages: Sequence[str]) -> str:
    filled = [line for line in sample if line.strip()]
    has_tabs = sum("\t" in line for line in filled) > (_TABBED_SHARE * len(filled) if file.format == "text" else 0)
    if file.format != "csv" and (len(languages) == 1 or has_tabs):
        return "\t"

    def fit(separator: str) -> tuple[bool, float]:
        try:
            rows = [cells for cells in _csv_reader(sample, separator, strict=False) if cells]
        except csv.Error:
            return False, 0
        header = find_header(rows, languages, file.source, str(file))
        width, count = max(Counter(map(len, rows)).items(), key=lambda item: item[1], default=(0, 0))
        return bool(header and len(rows[header.position]) > 1), count / len(rows) if width > 1 else 0

    fits = {separator: fit(separator) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    has_header, regularity = fits[best]
    if file.format == "csv":
        return best if has_header or regularity else ","
    if not has_header and filled:
        raise OneLanguageError(
            f"{file} has no tab between {' and '.join(languages)}. For parallel files, name one after the other, "
            f"or give the prefix that they share: `corpus` for corpus.{languages[0]} and corpus.{languages[1]}. "
            "Or else set `format`."
        )
    return best


def is_spreadsheet_tsv(sample: list[str]) -> bool:
    """Whether every quote follows CSV's rules, and some make no sense as text."""
    text = "".join(f"{line}\n" for line in sample)
    if '"' not in text or not _SPREADSHEET_TSV.fullmatch(text):
        return False
    filled = [line for line in sample if line.strip()]
    all_quoted = len(filled) > 2 and "\t" in text and all(line[0] == line[-1] == '"' for line in filled)
    is_ragged = len({line.count("\t") for line in filled}) > 1
    holds_breaks = any("\n" in cell or "\t" in cell for cell in _QUOTED_CELL.findall(text))
    return all_quoted or (is_ragged and holds_breaks) or any(_wraps_cells_with(mark, text) for mark in ",;")


def _wraps_cells_with(mark: str, text: str) -> bool:
    """Excel wraps every cell that holds its locale's list separator, even where tabs part the cells."""
    wrapped = [cell for cell in _QUOTED_CELL.findall(text) if '"' not in cell[1:-1]]
    is_always_wrapped = mark not in _QUOTED_CELL.sub("", text)
    return len(wrapped) >= _MIN_WRAPPED_CELLS and is_always_wrapped and all(mark in cell for cell in wrapped)


def _bare_rows(lines: Iterable[str], separator: str, file: File) -> Iterator[table.NumberedCells]:
    for number, line in enumerate(lines, 1):
        cells = line.split(separator)
        if '""' in line and file.source.quoted is None:
            cells = [_without_spreadsheet_quotes(cell) for cell in cells]
        yield number, cells


def _without_spreadsheet_quotes(cell: str) -> str:
    """A spreadsheet wraps a cell that holds a quote, and doubles that quote. Nobody writes so by hand."""
    return cell[1:-1].replace('""', '"') if _is_wrapped(cell) else cell


def _is_wrapped(cell: str) -> bool:
    return '""' in cell[1:-1] and bool(_QUOTED_CELL.fullmatch(cell))


def as_line(row: Row) -> str:
    """A row of TSV. Only a text that looks wrapped by a spreadsheet needs wrapping, to stay as it is."""
    line = "\t".join(row)
    if '""' not in line:
        return line
    return "\t".join('"' + cell.replace('"', '""') + '"' if _is_wrapped(cell) else cell for cell in row)


def _quoted_rows(lines: Iterable[str], separator: str, file: File) -> Iterator[table.NumberedCells]:
    reader, number = _csv_reader(lines, separator, strict=True), 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise CorpusError(
            f"{file}, line {number:,}: a quote is not closed where its cell ends, or the cell is too long "
            f"({error}). Double the quotes inside a quoted cell, or set `quoted: false` if they are all text."
        ) from error


def _csv_reader(lines: Iterable[str], separator: str, strict: bool) -> _csv.Reader:
    whole_lines = (line.replace("\r", " ") + "\n" for line in lines)
    return csv.reader(whole_lines, delimiter=separator, skipinitialspace=True, strict=strict)
