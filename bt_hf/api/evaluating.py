"""`bt-hf evaluate`."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bt_hf.api.arguments import Input, checked_sources
from bt_hf.recipe.generation import Engine
from bt_hf.recipe.translators import GivenModel

if TYPE_CHECKING:
    from bt_hf.evaluation.scores import Scores

log = logging.getLogger(__name__)


def evaluate(
    corpus: Input,
    models: GivenModel | Sequence[GivenModel] | None,
    source: str,
    target: str,
    *,
    server: str | None = None,
    prefix: str | None = None,
    engine: Engine = "auto",
) -> dict[str, "Scores"]:
    """Score each model on a parallel corpus. Those after the first get p-values against the first."""
    sources = checked_sources(corpus, source, target)

    from bt_hf.corpus import read_whole
    from bt_hf.decoding.lines import translate_set
    from bt_hf.decoding.opening import open_translator
    from bt_hf.decoding.resolving import resolve_translator
    from bt_hf.ranks import this_process

    table = read_whole(sources, [source, target])
    given = models if isinstance(models, Sequence) and not isinstance(models, str) else [models]
    systems: dict[str, list[str]] = {}
    for model in [resolve_translator(one, source, target, prefix, server=server) for one in given or [None]]:
        with open_translator(model, this_process(), engine) as translator:
            log.info("Translating %s lines with %s (%s)", f"{len(table):,}", model.name, translator.engine)
            label = model.name if model.name not in systems else f"{model.name} ({len(systems) + 1})"
            systems[label] = translate_set(translator, table[source].to_pylist())

    from bt_hf.evaluation.comparison import compare

    return compare(systems, table[target].to_pylist(), target, baselines=list(systems)[:1])
