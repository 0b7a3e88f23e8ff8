"""The order of the cleaning rules. A row's reason is the first rule that it breaks."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from bt_hf.corpus.counts import Reason
from bt_hf.corpus.duplicates import Seen
from bt_hf.corpus.held_out import HeldOut
from bt_hf.corpus.rules import Side, TooLong, are_copies, differ_in_length
from bt_hf.corpus.sentences import split_sentences
from bt_hf.recipe.sources import CleanSettings

KEPT = ""
Columns = Sequence[Sequence[str]]


class Judge:
    def __init__(
        self, languages: Sequence[str], settings: CleanSettings, held_out: HeldOut, too_long: TooLong | None
    ) -> None:
        self._languages, self._settings = languages, settings
        self._held_out, self._too_long = held_out, too_long
        self._seen = Seen()

    def judge(self, columns: Columns) -> tuple[Columns, np.ndarray]:
        """The rows after sentence splitting, and for each the reason to drop it, or `KEPT`."""
        settings = self._settings
        columns, from_held_out_line = self._split(columns)
        sides = [Side(language, texts) for language, texts in zip(self._languages, columns, strict=True)]
        reasons = np.full(len(columns[0]), KEPT, object)
        still_kept = np.ones(len(reasons), bool)

        def drop(reason: Reason, rows: np.ndarray) -> None:
            reasons[rows & still_kept] = reason.value
            still_kept[rows] = False

        def drop_for_either_side(reason: Reason, rule: Callable[[Side], np.ndarray]) -> None:
            for side in sides:
                drop(reason, rule(side))

        if settings.duplicates:
            drop(Reason.DUPLICATE, self._seen.repeats(columns))
        drop_for_either_side(Reason.EMPTY, Side.is_empty)
        drop(Reason.HELD_OUT, from_held_out_line)
        drop_for_either_side(Reason.HELD_OUT, lambda side: self._held_out.holds(side.texts, side.language))
        if settings.non_text:
            drop_for_either_side(Reason.NOT_LANGUAGE, Side.is_not_language)
        drop_for_either_side(Reason.TOO_LONG, lambda side: side.is_too_long(self._too_long, still_kept))
        if settings.mismatched and len(sides) == 2:
            drop(Reason.COPY, are_copies(*sides))
            drop(Reason.LENGTHS, differ_in_length(*sides))
        if settings.language:
            drop_for_either_side(Reason.FOREIGN, lambda side: side.is_foreign(still_kept))
        return columns, reasons

    def _split(self, columns: Columns) -> tuple[Columns, np.ndarray]:
        """Monolingual lines as sentences, and whether each came from a longer line that is held out."""
        lines, language = columns[0], self._languages[0]
        held_out = np.zeros(len(lines), bool)
        if len(columns) > 1 or not self._settings.split_sentences:
            return columns, held_out
        sentences = [split_sentences(line, language) for line in lines]
        sizes = np.array([len(parts) for parts in sentences])
        paragraphs = np.flatnonzero(sizes > 1).tolist()
        held_out[paragraphs] = self._held_out.holds([lines[row] for row in paragraphs], language)
        return [list(chain.from_iterable(sentences))], held_out.repeat(sizes)
