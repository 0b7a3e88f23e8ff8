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

    def close(self) -> None: ...
