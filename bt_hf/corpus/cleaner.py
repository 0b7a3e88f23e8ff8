"""The cleaning rules in their order. They look at one shard at a time, so shards can be cleaned side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bt_hf.corpus.counts import Reason
from bt_hf.corpus.duplicates import HASH, row_hashes
from bt_hf.corpus.held_out import HeldOut
from bt_hf.corpus.reading import DROP_REASON, ROW_ID
from bt_hf.corpus.rules import Side, TooLong, are_copies, differ_in_length
from bt_hf.corpus.sentences import split_paragraphs
from bt_hf.recipe.sources import CleanSettings


@dataclass(frozen=True)
class Cleaner:
    languages: Sequence[str]
    settings: CleanSettings
    held_out: HeldOut
    too_long: TooLong | None = None

    def __call__(self, rows: pa.Table | pa.RecordBatch) -> pa.Table:
        """The rows after sentence splitting, each with the first rule that it breaks as its `drop_reason`.

        Duplicates need the whole text, so the rows only get the hashes by which `drop_rows` finds them.
        """
        settings = self.settings
        columns, from_row, from_held_out_line = self._split(rows)
        sides = [Side(language, texts) for language, texts in zip(self.languages, columns, strict=True)]
        found_in_reading = rows[DROP_REASON].take(from_row)
        reasons = found_in_reading.to_numpy(zero_copy_only=False).copy()
        still_kept = found_in_reading.is_null().to_numpy(zero_copy_only=False).copy()

        def drop(reason: Reason, unfit: np.ndarray) -> None:
            reasons[unfit & still_kept] = reason.value
            still_kept[unfit] = False

        def drop_for_either_side(reason: Reason, rule: Callable[[Side], np.ndarray]) -> None:
            for side in sides:
                drop(reason, rule(side))

        drop_for_either_side(Reason.EMPTY, Side.is_empty)
        drop(Reason.HELD_OUT, from_held_out_line)
        drop_for_either_side(Reason.HELD_OUT, lambda side: self.held_out.holds(side.texts, side.language))
        if settings.non_text:
            drop_for_either_side(Reason.NOT_LANGUAGE, Side.is_not_language)
        drop_for_either_side(Reason.TOO_LONG, lambda side: side.is_too_long(self.too_long, still_kept))
        if settings.mismatched and len(sides) == 2:
            drop(Reason.COPY, are_copies(*sides))
            drop(Reason.LENGTHS, differ_in_length(*sides))
        if settings.language:
            drop_for_either_side(Reason.FOREIGN, lambda side: side.is_foreign(still_kept))

        texts = {side.language: pa.array(side.texts, pa.string()) for side in sides}
        hashes = {HASH: row_hashes(columns)} if settings.duplicates else {}
        return pa.table(
            {ROW_ID: rows[ROW_ID].take(from_row), **texts, DROP_REASON: pa.array(reasons, pa.string()), **hashes}
        )

    def _split(self, rows: pa.Table | pa.RecordBatch) -> tuple[list[list[str]], np.ndarray, np.ndarray]:
        """Monolingual lines as sentences, with the row that each came from, and whether that line is held out."""
        columns, language = [rows[name].to_pylist() for name in self.languages], self.languages[0]
        sizes, held_out = np.ones(len(rows), np.int64), np.zeros(len(rows), bool)
        splits = len(columns) == 1 and self.settings.split_sentences
        if splits and (paragraphs := split_paragraphs(rows[language], language)):
            lines, numbers = columns[0], list(paragraphs)
            sizes[numbers] = list(map(len, paragraphs.values()))
            held_out[numbers] = self.held_out.holds([lines[row] for row in numbers], language)
            columns = [[sentence for row, line in enumerate(lines) for sentence in paragraphs.get(row, (line,))]]
        return columns, np.arange(len(rows)).repeat(sizes), held_out.repeat(sizes)
