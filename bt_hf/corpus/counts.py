"""What cleaning read, kept and dropped."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from bt_hf.errors import CorpusError
from bt_hf.recipe.sources import CleanSettings


class Reason(StrEnum):
    EMPTY = "one side is empty"
    DUPLICATE = "duplicate"
    HELD_OUT = "in a dev or test set"
    NOT_LANGUAGE = "mostly not language"
    TOO_LONG = "too long"
    COPY = "not translated"
    LENGTHS = "lengths do not match"
    FOREIGN = "wrong language"
    MISALIGNED = "misaligned"
    TOKENIZED = "tokenized"
    KEY = "message key"
    LOST_CODE = "an inline code has no text"
    LOST_CHARACTER = "characters were lost"


_CHECK_THE_PAIRS = "The rows that remain are unlikely to be translations either. Check that the two sides go together."
_GO_ON = "If the rest is good text, raise `clean.max_dropped` to 1."
_REMEDIES: dict[str, str] = {
    Reason.EMPTY: "Check the separator and the columns, and that both sides have their blank lines in the same places.",
    Reason.HELD_OUT: "Give training text that is not the dev or test set.",
    Reason.NOT_LANGUAGE: "Check the `format` and the `columns`. If such lines are wanted, set `clean.non_text: false`.",
    Reason.TOO_LONG: f"Split the text into sentences. {_GO_ON}",
    Reason.COPY: "Check that the two sides are different files or columns, and that the text has been translated.",
    Reason.LENGTHS: _CHECK_THE_PAIRS,
    Reason.MISALIGNED: _CHECK_THE_PAIRS,
    Reason.FOREIGN: "Check the path and the languages. If they are right, set `clean.language: false`.",
    Reason.TOKENIZED: "Give the text as it was before Moses or BPE.",
    Reason.KEY: "Export the catalogue with its source texts.",
    Reason.LOST_CHARACTER: "It was once saved in the wrong encoding. Export it again as UTF-8.",
}
# A corpus has collapsed if it is a handful of rows, over and over.
_HANDFUL, _REPEATS = 100, 20


@dataclass
class Counts:
    """`read` is always `kept` plus everything in `dropped`."""

    read: int = 0
    kept: int = 0
    dropped: dict[str, int] = field(default_factory=dict)

    def require_most_kept(self, settings: CleanSettings, name: str, rejects: Path | None = None) -> None:
        """Duplicates do not count: dropping a repeat loses no text, and crawls are full of them."""
        if not self.read:
            raise CorpusError(f"There is no text in {name}.")
        losses = {reason: count for reason, count in self.dropped.items() if reason != Reason.DUPLICATE}
        lost = sum(losses.values())
        distinct = self.kept + lost
        if distinct <= _HANDFUL and self.read >= _REPEATS * distinct and settings.max_dropped < 1:
            raise CorpusError(
                f"{name} collapses into duplicates: of its {self.read:,} rows, only {distinct:,} would be left. "
                "Check that `columns` names its text, and not its labels. To make a corpus count more, set `weight`."
            )
        if lost <= settings.max_dropped * distinct:
            return
        ranked = sorted(losses, key=losses.__getitem__, reverse=True)
        reasons = "; ".join(f"{reason}: {losses[reason]:,}" for reason in ranked)
        where = f" The dropped lines are in {rejects}." if rejects else ""
        raise CorpusError(
            f"Cleaning would lose most of {name}: {lost:,} of the {distinct:,} distinct rows read ({reasons}).{where} "
            + _REMEDIES.get(ranked[0], _GO_ON)
        )
