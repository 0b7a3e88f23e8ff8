"""What a table's columns hold, judged by their cells: text, language codes, or ids and other metadata."""

import re
from collections.abc import Sequence

from bt_hf.corpus.columns import looks_like_code, names_language

Cells = Sequence[str]

_ID = re.compile(r"[^\w]*\d[\d\W]*|[!-~]*[\d_][!-~]*|\w+://\S+")  # 17, 0.93, 2024-03-01 12:00, s17, btn_save
_LICENCE = re.compile(r"CC[- ]?(?:BY|0)\b")  # Tatoeba credits each sentence
_NEARLY_ALL = 0.9
_WORDS_OF_A_SENTENCE = 3
_MIN_ROWS_OF_A_LABEL = 3


def filled_columns(cells: Cells) -> list[int]:
    return [column for column, cell in enumerate(cells) if cell.strip()]


def column_of(rows: Sequence[Cells], column: int) -> list[str]:
    """The filled cells. The first of several is left out, since it may be the column's name."""
    cells = [cells[column].strip() for cells in rows if column < len(cells) and cells[column].strip()]
    return cells[1:] or cells


def is_id(cell: str) -> bool:
    return len(cell) < 500 and bool(_ID.fullmatch(cell.strip()))


def is_sentence(cell: str) -> bool:
    is_unspaced_script = any(character >= "\u0e00" and character.isalpha() for character in cell[:10])
    return len(cell.split()) >= _WORDS_OF_A_SENTENCE or is_unspaced_script


def holds_ids(cells: Cells) -> bool:
    return sum(map(is_id, cells)) >= _NEARLY_ALL * len(cells)


def holds_codes(cells: Cells, languages: Sequence[str]) -> bool:
    """Whether each cell names its row's language."""
    ours = {cell for cell in set(cells) if any(names_language(cell, language, languages) for language in languages)}
    return bool(ours) and sum(cell in ours or looks_like_code(cell) for cell in cells) >= _NEARLY_ALL * len(cells)


def holds_ids_or_credits(cells: Cells) -> bool:
    return holds_ids(cells) or all(map(_LICENCE.match, cells))


def holds_labels(cells: Cells) -> bool:
    """One value, or a few words, over and over."""
    is_labels = len(set(cells)) * _MIN_ROWS_OF_A_LABEL <= len(cells) and all(" " not in cell for cell in cells)
    return is_labels or (len(cells) >= _MIN_ROWS_OF_A_LABEL and len(set(cells)) == 1)
