"""From a model to its translator."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bt_hf.decoding.decoder import Precision
from bt_hf.decoding.engines import Engines
from bt_hf.decoding.precision import checked_precision
from bt_hf.decoding.prompting import PromptedModel
from bt_hf.decoding.prompting.prompts import Backend
from bt_hf.decoding.prompting.translator import PromptedTranslator
from bt_hf.decoding.seq2seq import Seq2SeqTranslator
from bt_hf.decoding.translator import Translator
from bt_hf.models import Model
from bt_hf.models.causal import CausalModel
from bt_hf.ranks import Ranks
from bt_hf.recipe.generation import Engine
lazy from bt_hf.decoding.prompting.local import LocalModel  # imports torch
lazy from bt_hf.decoding.prompting.server import Server


@contextmanager
def open_translator(
    model: Model | PromptedModel,
    ranks: Ranks,
    engine: Engine = "auto",
    *,
    precision: Precision = "float32",
    shortlist: bool = False,
    cache: Path | None = None,
) -> Iterator[Translator]:
    """With several ranks, all of them make each call and share its work. `cache` is a folder for its own files.

    `engine`, `precision` and `shortlist` concern encoder-decoder models alone.
    """
    if isinstance(model, PromptedModel):
        with closing(PromptedTranslator(model, _backend(model, ranks, cache), ranks)) as prompted:
            yield prompted
        return
    engines = Engines(model, ranks, engine, cache, shortlist)
    if precision != "float32" and precision != engines.fast_precision:  # it was chosen on other hardware
        precision = "float32"
    with closing(Seq2SeqTranslator(engines, precision)) as translator:
        yield translator


def fastest_precision(model: Model | PromptedModel, ranks: Ranks, engine: Engine, sentences: list[str]) -> Precision:
    """The fastest precision in which the model is still the same on these sentences."""
    if isinstance(model, PromptedModel):  # it has no other precision to offer
        return "float32"
    return checked_precision(Engines(model, ranks, engine), sentences)


def _backend(model: PromptedModel, ranks: Ranks, cache: Path | None) -> Backend:
    if isinstance(model.home, CausalModel):
        return LocalModel(model.home, model.prompt.chat, ranks.gpu)
    return Server(model.home, cache)
