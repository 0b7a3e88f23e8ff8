"""A test set's several translations. The first is the column `de`, and the others `de#2`, `de#3` and so on."""

import pyarrow as pa

_MARK = "#"


def references(table: pa.Table, language: str) -> list[list[str | None]]:
    """One list for each reference. It holds None where that translator left a line out."""
    return [table[name].to_pylist() for name in table.column_names if language_of(name) == language]


def column_name(language: str, number: int) -> str:
    return f"{language}{_MARK}{number}"


def language_of(column: str) -> str:
    return column.partition(_MARK)[0]
