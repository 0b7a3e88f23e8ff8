"""What CSV, TSV and spreadsheets share: finding the header and the columns among rows of cells."""

import logging
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from bt_hf.corpus.columns import chosen_column, looks_like_code, match_names, missing_columns
from bt_hf.corpus.files import Row
from bt_hf.errors import CorpusError
from bt_hf.recipe.sources import Source

logger = logging.getLogger(__name__)

NumberedCells = tuple[int, list[str]]  # a line number and the cells that start on it
TOP_ROWS = 20  # where a header may be, under titles and export details


def read(rows: Iterator[NumberedCells], languages: Sequence[str], source: Source, where: str) -> Iterator[Row]:
    top = list(islice(rows, TOP_ROWS))
    while top and not any(filled_columns(cells) for _, cells in top):
        top = list(islice(rows, TOP_ROWS))
    if not top:
        return
    header = find_header([cells for _, cells in top], languages, source, where)
    if header:
        start, columns = header
        width = len(top[start][1])
    else:
        filled = [cells for _, cells in top if filled_columns(cells)]
        columns = _unnamed_columns(filled, languages, source, where)
        width = max(*columns, *chain.from_iterable(map(filled_columns, filled))) + 1
        # A title fills one cell, so the table starts with the first row that has every language.
        start = next((row for row, (_, cells) in enumerate(top) if len(filled_columns(cells)) >= len(columns)), 0)
    if any(filled_columns(cells) for _, cells in top[:start]):
        logger.info("%s: the table starts at line %d. What is above it is taken for a title.", where, top[start][0])
    for number, cells in chain(top[start + 1 if header or source.header else start :], rows):
        if len(cells) < width:  # editors trim the separators before empty cells
            cells = cells + [""] * (width - len(cells))
        elif len(cells) > width and filled_columns(cells[width:]):
            raise CorpusError(
                f"{where}, line {number:,} has {len(cells)} cells, but the table has {width}. Remove the "
                "separator from its text, or quote it. For a file that is no table, set `format: text`."
            )
        yield [cells[column] for column in columns]


def filled_columns(cells: Sequence[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if cell.strip()]


def find_header(
    top: Sequence[list[str]], languages: Sequence[str], source: Source, where: str
) -> tuple[int, list[int]] | None:
    """The position of the row that names a column for every language, and those columns."""
    if source.header is False:
        return None
    chosen = [chosen_column(language, languages, source) for language in languages]
    if all(isinstance(column, int) for column in chosen):
        named = find_header(top, languages, source.model_copy(update={"columns": {}}), where)
        return (named[0], [int(column or 0) - 1 for column in chosen]) if named else None
    found = []
    for position, cells in enumerate(top):
        # In a single column, a line that says "Text" is a header only where a table can start.
        if len(filled_columns(cells)) == 1 and position and filled_columns(top[position - 1]):
            continue
        columns = [column for column in match_names(cells, languages, source, where) if column is not None]
        if len(columns) == len(languages):
            found.append((position, columns))
    # "Language, de" among the export details names fewer languages than the header does.
    return max(found, key=lambda header: sum(map(looks_like_code, top[header[0]])), default=None)


def _unnamed_columns(top: list[list[str]], languages: Sequence[str], source: Source, where: str) -> list[int]:
    chosen = [chosen_column(language, languages, source) for language in languages]
    numbered = [column - 1 for column in chosen if isinstance(column, int)]
    if len(numbered) == len(languages) and max(numbered) < max(map(len, top)):
        return numbered
    used = sorted(set(chain.from_iterable(map(filled_columns, top))))
    first = next((cells for cells in top if len(filled_columns(cells)) == len(used)), top[0])
    names_other_languages = (
        source.header is None
        and all(looks_like_code(first[column]) for column in filled_columns(first))
        and any(column is not None for column in match_names(first, languages, source, where))
    )
    if any(chosen) or len(used) != len(languages) or names_other_languages:
        raise missing_columns(where, first, languages)
    return used
