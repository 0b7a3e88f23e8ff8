"""From a model to its translator."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bt_hf.decoding.decoder import Precision
from bt_hf.decoding.engines import Engines
from bt_hf.decoding.precision import checked_precision
from bt_hf.decoding.seq2seq import Seq2SeqTranslator
from bt_hf.decoding.translator import Translator
from bt_hf.models import Model
from bt_hf.ranks import Ranks
from bt_hf.recipe.generation import Engine


@contextmanager
def open_translator(
    model: Model,
    ranks: Ranks,
    engine: Engine = "auto",
    *,
    precision: Precision = "float32",
    shortlist: bool = False,
    cache: Path | None = None,
) -> Iterator[Translator]:
    """With several ranks, all of them make each call and share its work. `cache` is a folder for its own files."""
    engines = Engines(model, ranks, engine, cache)
    if precision != "float32" and precision != engines.fast_precision:  # it was chosen on other hardware
        precision = "float32"
    with closing(Seq2SeqTranslator(engines, precision)) as translator:
        yield translator


def fastest_precision(model: Model, ranks: Ranks, engine: Engine, sentences: list[str]) -> Precision:
    """The fastest precision in which the model is still the same on these sentences."""
    return checked_precision(Engines(model, ranks, engine), sentences)
