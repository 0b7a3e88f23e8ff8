"""Keeping the sentences of the dev and test sets out of training."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from bt_hf.corpus.characters import Characters
from bt_hf.corpus.lines import normalize
from bt_hf.corpus.references import language_of
from bt_hf.corpus.sentences import split_sentences
from bt_hf.corpus.spans import find_spans
from bt_hf.recipe.languages import base

_ROWS_AT_ONCE = 10_000


class HeldOut:
    """Held-out lines and their single sentences, compared without case, spacing, punctuation or tags."""

    def __init__(self, tables: Iterable[pa.Table]) -> None:
        self._keys: dict[str, set[str]] = {}
        for table in tables:
            for language, column in _text_columns(table):
                lines = column.fill_null("").to_pylist()
                sentences = [sentence for line in lines for sentence in split_sentences(line, language)]
                self._keys.setdefault(base(language), set()).update(filter(None, _keys(lines + sentences)))

    def overlaps(self, batch: pa.RecordBatch | pa.Table) -> np.ndarray:
        """For each row, whether any of its languages' columns holds a held-out sentence."""
        found = np.zeros(batch.num_rows, bool)
        for language, column in _text_columns(batch):
            for start in range(0, batch.num_rows, _ROWS_AT_ONCE) if base(language) in self._keys else ():
                texts = column.slice(start, _ROWS_AT_ONCE).fill_null("").to_pylist()
                found[start : start + len(texts)] |= self.holds(texts, language)
        return found

    def holds(self, texts: Sequence[str], language: str) -> np.ndarray:
        held = self._keys.get(base(language))
        if not held:
            return np.zeros(len(texts), bool)
        return np.array([key in held for key in _keys(texts)], bool)


def _text_columns(table: pa.RecordBatch | pa.Table) -> Iterator[tuple[str, pa.Array | pa.ChunkedArray]]:
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            yield language_of(name), column


def _keys(texts: Sequence[str]) -> list[str]:
    bare = (_without_markup(text) if "<" in text else text for text in texts)
    return Characters([_without_case(text) for text in bare]).letters_and_digits()


def _without_case(text: str) -> str:
    folded = normalize("NFKC", text).casefold().replace("\n", " ")
    return folded.replace("i\u0307", "i").replace("ı", "i")  # Turkish pairs I with ı, and İ with i


def _without_markup(text: str) -> str:
    """Reading leaves XML's escapes in a line that has tags."""
    markup = [span for span in find_spans(text) if span.kind in ("tag", "entity")]
    starts, stops = [0, *(span.end for span in markup)], [*(span.start for span in markup), len(text)]
    return "".join(text[start:stop] for start, stop in zip(starts, stops, strict=True))
