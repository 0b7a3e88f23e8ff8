"""What CSV, TSV and spreadsheets share: taking each language's text from rows of cells."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, repeat
from typing import NamedTuple

from bt_hf.corpus.columns import chosen_column, looks_like_code, match_names, missing_columns, names_language
from bt_hf.corpus.files import File, OneLanguageError, Row
from bt_hf.corpus.formats.cells import (
    Cells,
    column_of,
    filled_columns,
    holds_codes,
    holds_ids,
    holds_ids_or_credits,
    holds_labels,
    is_id,
    is_sentence,
)
from bt_hf.corpus.formats.headers import TOP_ROWS, find_header
from bt_hf.errors import CorpusError
from bt_hf.recipe.sources import Source

NumberedCells = tuple[int, list[str]]  # a line number and the cells that start on it
SAMPLE_ROWS = 200


class _Layout(NamedTuple):
    start: int  # the position of the header, or else of the first row
    has_header: bool
    width: int
    texts: list[int]  # a column for each language, or for each column of `codes`
    codes: Sequence[int] = ()  # columns in which each row names its languages


def read(rows: Iterator[NumberedCells], languages: Sequence[str], file: File, where: str) -> Iterator[Row]:
    """A row for each line. It is blank for a title or a header, so that a row's number is its line's."""
    first = next((row for row in rows if filled_columns(row[1])), None)
    if not first:
        return
    sample = [first, *islice(rows, SAMPLE_ROWS - 1)]
    layout = _find_layout([cells for _, cells in sample], languages, file.source, where)
    if layout.start:
        line = sample[layout.start][0]
        file.notes.append(f"{where}: the table starts at line {line}. What is above it is taken for a title.")

    @lru_cache(maxsize=1024)
    def columns_for(codes: tuple[str, ...]) -> list[int]:
        found = match_names(codes, languages, file.source, where)
        return [] if None in found else [layout.texts[index] for index in found if index is not None]

    blank, last_line = [""] * len(languages), 0
    for line, cells in chain(sample[layout.start + layout.has_header :], rows):
        if line > last_line + 1:
            yield from repeat(blank, line - last_line - 1)
        last_line = line
        if len(cells) != layout.width:
            cells = _fitted(cells, layout.width, f"{where}, line {line:,}")
        columns = columns_for(tuple(cells[column] for column in layout.codes)) if layout.codes else layout.texts
        yield [cells[column] for column in columns] or blank


def _fitted(cells: list[str], width: int, where: str) -> list[str]:
    if filled_columns(cells[width:]):
        raise CorpusError(
            f"{where} has {len(cells)} cells, but the table has {width}. Remove the separator from its text, "
            "or quote it. For a file that is no table, set `format: text`."
        )
    return cells + [""] * (width - len(cells))  # editors trim the separators before empty cells


def _find_layout(rows: Sequence[Cells], languages: Sequence[str], source: Source, where: str) -> _Layout:
    header = find_header(rows, languages, source, where)
    names = [rows[header.position][column] for column in header.columns] if header and not source.columns else []
    is_named = any(names_language(name, language, languages) for name in names for language in languages)
    if not source.columns and not is_named and (layout := _with_code_columns(rows, languages)):
        return layout
    if header:
        return _Layout(header.position, True, len(rows[header.position]), header.columns)
    top = rows[:TOP_ROWS]
    columns = _chosen_columns(top, languages, source) or _text_columns(rows, languages, source, where)
    width = max(*columns, *chain.from_iterable(map(filled_columns, top))) + 1
    # A title fills one cell, so the table starts with the first row that has every language.
    start = next((row for row, cells in enumerate(top) if len(filled_columns(cells)) >= len(columns)), 0)
    has_header = _heads_ids(rows[start:], columns) if source.header is None and not source.columns else source.header
    return _Layout(start, bool(has_header), width, columns)


def _with_code_columns(rows: Sequence[Cells], languages: Sequence[str]) -> _Layout | None:
    """For rows such as "deu, eng, Hund, dog". The first code goes with the first text, and so on."""
    columns = {column: column_of(rows, column) for column in _used_columns(rows)}
    codes = [column for column, cells in columns.items() if holds_codes(cells, languages)]
    if codes:  # the other side's language may be one that was not asked for
        codes = [column for column, cells in columns.items() if column in codes or all(map(looks_like_code, cells))]
    texts = _without_metadata({column: columns[column] for column in columns if column not in codes}, len(codes))
    if len(languages) <= len(codes) == len(texts):
        return _Layout(0, False, max(columns) + 1, texts, codes)
    return None


def _chosen_columns(top: Sequence[Cells], languages: Sequence[str], source: Source) -> list[int]:
    chosen = [chosen_column(language, languages, source) for language in languages]
    numbered = [column - 1 for column in chosen if isinstance(column, int)]
    return numbered if len(numbered) == len(languages) and max(numbered) < max(map(len, top)) else []


def _text_columns(rows: Sequence[Cells], languages: Sequence[str], source: Source, where: str) -> list[int]:
    """With no header, there has to be one column of text for each language, in their order."""
    used = _used_columns(rows[:TOP_ROWS])
    first = next((cells for cells in rows if len(filled_columns(cells)) == len(used)), rows[0])
    names_other_languages = (
        source.header is None
        and all(looks_like_code(first[column]) for column in filled_columns(first))
        and any(column is not None for column in match_names(first, languages, source, where))
    )
    columns = {column: column_of(rows, column) for column in used}
    if len(used) > len(languages):
        used = _without_metadata(columns, len(languages))
    elif len(used) == 2 and holds_ids(columns[used[0]]) and not any(map(is_id, columns[used[1]][:3])):
        raise OneLanguageError(
            f"{where}: column {used[0] + 1} holds numbers or ids, such as {columns[used[0]][0]!r}, so only one "
            f"column is text. Give its translation too, or to read it as `{languages[0]}` set `columns`."
        )
    if source.columns or len(used) != len(languages) or names_other_languages:
        raise missing_columns(where, first, languages)
    return used


def _without_metadata(columns: dict[int, list[str]], wanted: int) -> list[int]:
    """While there are too many columns, leave out those that are least like text."""
    most, left = max(map(len, columns.values()), default=0), list(columns)
    for is_metadata in (holds_ids_or_credits, holds_labels):
        if len(left) > wanted:
            # A column with few cells comes from stray separators, which must not pass for metadata.
            left = [column for column in left if len(columns[column]) < most / 2 or not is_metadata(columns[column])]
    return left


def _used_columns(rows: Sequence[Cells]) -> list[int]:
    return sorted(set(chain.from_iterable(map(filled_columns, rows))))


def _heads_ids(rows: Sequence[Cells], texts: Sequence[int]) -> bool:
    """A word at the top of a column of ids shows a header, whatever it calls the other columns."""
    if any(is_sentence(rows[0][column]) for column in texts if column < len(rows[0])):
        return False
    others = (column for column in filled_columns(rows[0]) if column not in texts)
    return any(not is_id(rows[0][column]) and holds_ids(column_of(rows, column)) for column in others)
