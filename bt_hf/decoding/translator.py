"""What every translator offers: text in, text out."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from bt_hf.decoding.decoder import Search

OnProgress = Callable[[int], object]


class Translation(NamedTuple):
    text: str
    score: float | None  # the mean log-probability of its tokens, if the translator knows it
    fault: str | None = None  # why it is no whole translation, such as CUT_OFF


CUT_OFF = "cut off"


class Translator(Protocol):
    """A loaded model or a server. Use it through `decoding.lines`, which splits sentences and protects spans."""

    source: str
    target: str
    engine: str  # for the log and the cards

    def translate(
        self, sentences: list[str], search: Search, seed: int, on_progress: OnProgress | None = None
    ) -> list[Translation]:
        """One translation for each sentence, in order. `on_progress` gets counts of finished sentences."""

    def would_lose(self, character: str) -> bool:
        """Whether the character must be kept from the model, because its vocabulary would drop or change it."""

    def close(self) -> None: ...


def in_units(on_progress: OnProgress | None, units: int, parts: int) -> OnProgress | None:
    """Takes counts of parts, such as sentences, and passes on whole numbers of units, such as lines."""
    if not on_progress:
        return None
    done = 0

    def report(count: int) -> None:
        nonlocal done
        before, done = done, min(done + count, parts)
        on_progress(done * units // parts - before * units // parts)

    return report
