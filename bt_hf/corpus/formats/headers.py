"""Finding the row that names a table's columns, under any titles."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bt_hf.corpus.columns import chosen_column, looks_like_code, match_names
from bt_hf.corpus.formats.cells import Cells, column_of, filled_columns, holds_codes, is_sentence
from bt_hf.recipe.sources import Source

TOP_ROWS = 20  # where a header may be, under titles and export details
_DETAIL = re.compile(r"\d\d|:\s*$|^[a-z]{2}(?:[-_][A-Za-z]{2})?$")


class Header(NamedTuple):
    position: int
    columns: list[int]  # one for each language


def find_header(rows: Sequence[Cells], languages: Sequence[str], source: Source, where: str) -> Header | None:
    if source.header is False:
        return None
    chosen = [chosen_column(language, languages, source) for language in languages]
    if all(isinstance(column, int) for column in chosen):
        named = find_header(rows, languages, source.model_copy(update={"columns": {}}), where)
        return Header(named.position, [int(column or 0) - 1 for column in chosen]) if named else None
    found = []
    for position, cells in enumerate(rows[:TOP_ROWS]):
        columns = [column for column in match_names(cells, languages, source, where) if column is not None]
        if len(columns) == len(languages) and not _is_data(rows, Header(position, columns), languages):
            found.append(Header(position, columns))
    # "Language, de" among the export details names fewer languages than the header does.
    return max(found, key=lambda header: sum(map(looks_like_code, rows[header.position])), default=None)


def _is_data(rows: Sequence[Cells], header: Header, languages: Sequence[str]) -> bool:
    """Whether a row that names the languages is just one of the table's rows."""
    cells, above = rows[header.position], rows[: header.position]
    filled = filled_columns(cells)
    full_rows = [other for other in rows if len(filled_columns(other)) >= len(filled)]
    has_room_for_codes = len(filled) > len(languages) and len(full_rows) > 1
    if has_room_for_codes and all(holds_codes(column_of(full_rows, column), languages) for column in header.columns):
        return True
    if len(filled) == 1:  # a line that says "Text" is a header only where a table can start
        return bool(above and filled_columns(above[-1]))
    alike = [other for other in above if filled_columns(other) == filled]
    if any(all(is_sentence(other[column]) for column in header.columns) for other in alike):
        return True
    if not alike or alike[-1] is not above[-1]:
        return False
    # In a glossary, "English, Deutsch" follows other terms. Export details hold dates, codes or colons.
    is_detail = (_DETAIL.search(cell) for other in alike for cell in other)
    names_codes = all(looks_like_code(cells[column]) for column in header.columns)
    return not any(is_detail) and (len(alike) > 1 or not names_codes)
