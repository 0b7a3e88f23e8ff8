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


_SWITCHES = {
    Reason.NOT_LANGUAGE.value: "non_text",
    Reason.COPY.value: "mismatched",
    Reason.LENGTHS.value: "mismatched",
    Reason.FOREIGN.value: "language",
}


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
        if lost <= settings.max_dropped * (self.kept + lost):
            return
        ranked = sorted(losses, key=losses.__getitem__, reverse=True)
        reasons = "; ".join(f"{reason}: {losses[reason]:,}" for reason in ranked)
        where = f" The dropped lines are in {rejects}." if rejects else ""
        switch = f", or set `clean.{_SWITCHES[ranked[0]]}: false`" if ranked[0] in _SWITCHES else ""
        raise CorpusError(
            f"Cleaning would lose most of {name}: {lost:,} of the {self.kept + lost:,} distinct rows read "
            f"({reasons}).{where} Check the path and the languages. To go on all the same, raise "
            f"`clean.max_dropped` from {settings.max_dropped:g} to 1{switch}."
        )
