"""`bt-hf translate`."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack

from bt_hf.api.arguments import checked_sources
from bt_hf.recipe import GenerateSettings, validate
from bt_hf.recipe.generation import Engine
from bt_hf.recipe.translators import GivenModel
lazy from bt_hf.decoding.decoder import Search
lazy from bt_hf.decoding.lines import translate_lines
lazy from bt_hf.decoding.opening import fastest_precision, open_translator
lazy from bt_hf.decoding.prompting import PromptedModel
lazy from bt_hf.decoding.resolving import resolve_translator
lazy from bt_hf.progress import progress
lazy from bt_hf.ranks import this_process

log = logging.getLogger(__name__)

_BEAM_SIZE = 5

SORTED_TOGETHER = 10_000


def translate(
    lines: Sequence[str],
    model: GivenModel | None,
    source: str,
    target: str,
    *,
    server: str | None = None,
    prefix: str | None = None,
    beam_size: int = _BEAM_SIZE,
    quantize: bool = False,
    engine: Engine = "auto",
) -> list[str]:
    """One translation for each line, blank lines included."""
    if isinstance(lines, str):
        raise TypeError("`lines` is a list of strings, not one string.")
    chunks = (lines[at : at + SORTED_TOGETHER] for at in range(0, len(lines), SORTED_TOGETHER))
    translated = translate_stream(
        chunks,
        model,
        source,
        target,
        server=server,
        prefix=prefix,
        beam_size=beam_size,
        quantize=quantize,
        engine=engine,
    )
    return [line for chunk in translated for line in chunk]


def translate_stream(
    chunks: Iterable[Sequence[str]],
    model: GivenModel | None,
    source: str,
    target: str,
    *,
    server: str | None = None,
    prefix: str | None = None,
    beam_size: int = _BEAM_SIZE,
    quantize: bool = False,
    engine: Engine = "auto",
) -> Iterator[list[str]]:
    """Translate chunks of lines as they come, with the model loaded once."""
    checked_sources([], source, target)
    # A language model has no beam search, and is refused only a beam size that the user chose.
    chosen = None if beam_size == _BEAM_SIZE else beam_size
    settings = validate(GenerateSettings, {"beam_size": chosen, "engine": engine}, "translate")

    resolved, ranks = resolve_translator(model, source, target, prefix, server=server), this_process()
    search = resolved.search(settings)[0] if isinstance(resolved, PromptedModel) else Search(beam_size)
    translator, done = None, 0
    with ExitStack() as stack, progress("Translating", None, "lines") as bar:
        for chunk in chunks:
            if not translator and (text := [line for line in chunk if line.strip()]):
                precision = fastest_precision(resolved, ranks, engine, text) if quantize else "float32"
                translator = stack.enter_context(open_translator(resolved, ranks, engine, precision=precision))
                log.info("Translating with %s (%s)", resolved.name, translator.engine)
            found = translate_lines(translator, chunk, search, 0, bar.update) if translator else []
            for number, translation in enumerate(found, done + 1):
                if translation.fault:
                    log.warning("Line %d: the model gave no sound translation (%s).", number, translation.fault)
            done += len(chunk)
            yield [translation.text for translation in found] or [""] * len(chunk)
