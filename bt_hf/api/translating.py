"""`bt-hf translate`."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack

from bt_hf.api.arguments import checked_sources
from bt_hf.recipe import GenerateSettings, validate
from bt_hf.recipe.generation import Engine

log = logging.getLogger(__name__)

SORTED_TOGETHER = 10_000


def translate(
    lines: Sequence[str],
    model: str | None,
    source: str,
    target: str,
    *,
    prefix: str | None = None,
    beam_size: int = 5,
    quantize: bool = False,
    engine: Engine = "auto",
) -> list[str]:
    """One translation for each line, blank lines included."""
    if isinstance(lines, str):
        raise TypeError("`lines` is a list of strings, not one string.")
    chunks = (lines[at : at + SORTED_TOGETHER] for at in range(0, len(lines), SORTED_TOGETHER))
    translated = translate_stream(
        chunks, model, source, target, prefix=prefix, beam_size=beam_size, quantize=quantize, engine=engine
    )
    return [line for chunk in translated for line in chunk]


def translate_stream(
    chunks: Iterable[Sequence[str]],
    model: str | None,
    source: str,
    target: str,
    *,
    prefix: str | None = None,
    beam_size: int = 5,
    quantize: bool = False,
    engine: Engine = "auto",
) -> Iterator[list[str]]:
    """Translate chunks of lines as they come, with the model loaded once."""
    checked_sources([], source, target)
    validate(GenerateSettings, {"beam_size": beam_size, "engine": engine}, "translate")

    from bt_hf.decoding.decoder import Search
    from bt_hf.decoding.engines import Engines
    from bt_hf.decoding.precision import checked_precision
    from bt_hf.decoding.translator import Translator
    from bt_hf.models import resolve_model
    from bt_hf.progress import progress
    from bt_hf.ranks import this_process

    engines = Engines(resolve_model(model, source, target, prefix), this_process(), engine)
    translator, done = None, 0
    with ExitStack() as stack, progress("Translating", None, "lines") as bar:
        for chunk in chunks:
            if not translator and (text := [line for line in chunk if line.strip()]):
                precision = checked_precision(engines, text) if quantize else "float32"
                translator = stack.enter_context(Translator(engines, precision))
                log.info("Translating with %s (%s)", engines.model.name, translator.decoder.name)
            found = translator.translate_lines(chunk, Search(beam_size), bar.update) if translator else []
            for number, translation in enumerate(found, done + 1):
                if not translation.finished:
                    log.warning("Line %d: the model did not finish its translation, which is cut off.", number)
            done += len(chunk)
            yield [translation.text for translation in found] or [""] * len(chunk)
