"""`bt-hf evaluate`."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bt_hf.api.arguments import Input, checked_sources
from bt_hf.recipe.generation import Engine

if TYPE_CHECKING:
    from bt_hf.evaluation.scores import Scores

log = logging.getLogger(__name__)


def evaluate(
    corpus: Input,
    models: str | Sequence[str] | None,
    source: str,
    target: str,
    *,
    prefix: str | None = None,
    engine: Engine = "auto",
) -> dict[str, "Scores"]:
    """Score each model on a parallel corpus. Those after the first get p-values against the first."""
    sources = checked_sources(corpus, source, target)

    from bt_hf.corpus import read_whole
    from bt_hf.decoding.lines import translate_set
    from bt_hf.decoding.opening import open_translator
    from bt_hf.models import resolve_model
    from bt_hf.ranks import this_process

    table = read_whole(sources, [source, target])
    names: Sequence[str | None] = [models] if isinstance(models, str) else models or [None]
    systems: dict[str, list[str]] = {}
    for model in [resolve_model(name, source, target, prefix) for name in names]:
        with open_translator(model, this_process(), engine) as translator:
            log.info("Translating %s lines with %s (%s)", f"{len(table):,}", model.name, translator.engine)
            label = model.name if model.name not in systems else f"{model.name} ({len(systems) + 1})"
            systems[label] = translate_set(translator, table[source].to_pylist())

    from bt_hf.evaluation.comparison import compare

    return compare(systems, table[target].to_pylist(), target, baselines=list(systems)[:1])
