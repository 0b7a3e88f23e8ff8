"""Text that is past repair: tokenized, message keys in place of words, or with characters missing."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from bt_hf.corpus.counts import Reason
from bt_hf.corpus.files import Row
from bt_hf.corpus.language_id import is_natural
from bt_hf.corpus.lines import LOST_CODE
from bt_hf.corpus.repair import matches
from bt_hf.corpus.spans import find_spans
from bt_hf.errors import CorpusError
from bt_hf.recipe.languages import english_name

WAY_OUT = "If the text is meant so, set `check_text: false` on this source."

_SUBWORD_MARK = r"[^@ ]@@ | @[-.,]@ | ▁[^▁ ]|￭"  # of BPE, Moses, SentencePiece and OpenNMT
_MARKED_SHARE = 0.2
_FINAL_STOP = re.compile(r"[^ .]( ?)[.。]$")
_DETACHED_SHARE = 0.9
_KEY = r"^[A-Za-z][A-Za-z0-9-]+(?:[._][A-Za-z0-9-]{2,}|_[0-9])+$|^[a-z]{2,}(?:[A-Z][a-z0-9]+)+$"
_NUMBER_OR_KEY = rf"^[\d.:_-]+$|{_KEY}"
_MIN_ROWS = 3
_LOSSES = {LOST_CODE: Reason.LOST_CODE, "\ufffd": Reason.LOST_CHARACTER}


def damaged_rows(texts: pa.RecordBatch) -> dict[int, Reason]:
    """The reason to drop each row that has one. The batch has a column for each language."""
    columns, languages = texts.columns, texts.column_names
    reasons = {}
    for column, language in zip(columns, languages, strict=True):
        for row in np.flatnonzero(matches(column, "|".join([*_LOSSES, _SUBWORD_MARK]))).tolist():
            text = column[row].as_py()
            reasons[row] = next((reason for mark, reason in _LOSSES.items() if mark in text), Reason.TOKENIZED)
        for row in np.flatnonzero(matches(column, _KEY)).tolist() if is_natural(language) else ():
            if _is_key(column[row].as_py(), [other[row].as_py() for other in columns if other is not column]):
                reasons[row] = Reason.KEY
    return reasons


def refuse_damaged(sample: Sequence[Row], languages: Sequence[str], name: str) -> None:
    """Raise if the first rows of a corpus show that all of it is unfit."""
    for side, language in enumerate(languages):
        texts = [row[side] for row in sample if row[side]]
        if example := _tokenized_example(texts, language):
            raise CorpusError(
                f"{name}: the {english_name(language)} text is tokenized, as in {example[-80:]!r}. A model has its "
                "own tokenizer, and would learn to write so. Give the text as it was before Moses or BPE, or undo "
                f"them with `sed 's/@@ //g'` and `sacremoses detokenize`. {WAY_OUT}"
            )
        suspects = (row for row in sample if re.match(_NUMBER_OR_KEY if len(row) == 2 else _KEY, row[side]))
        keys = [row[side] for row in suspects if _is_key(row[side], [*row[:side], *row[side + 1 :]])]
        if is_natural(language) and len(keys) >= max(_MIN_ROWS, len(sample) / 2):
            raise CorpusError(
                f"{name}: the `{language}` side holds message keys or ids, such as {keys[0]!r}, and not "
                f"{english_name(language)} text. Export the catalogue with its source texts, or for a table "
                f"set `columns`. {WAY_OUT}"
            )


def _is_key(candidate: str, translations: Sequence[str]) -> bool:
    """A key is translated by words, while a number or a name such as "macOS" stands in its translation too."""
    if "_" in candidate and any("_" in text for text in translations):  # GTK marks a shortcut so: "Pre_view"
        return False
    return not find_spans(candidate) and all(
        text and candidate.lower() not in text.lower() and not re.match(_NUMBER_OR_KEY, text) for text in translations
    )


def _tokenized_example(texts: Sequence[str], language: str) -> str | None:
    marked = [text for text in texts if re.search(_SUBWORD_MARK, text)]
    if len(marked) > 1 and len(marked) >= _MARKED_SHARE * len(texts):
        return marked[0]
    stops = [stop for text in texts if (stop := _FINAL_STOP.search(text, len(text) - 3))]
    detached = [stop.string for stop in stops if stop[1]]
    if is_natural(language) and len(detached) >= max(_MIN_ROWS, _DETACHED_SHARE * len(stops), len(texts) / 4):
        return detached[0]
    return None
