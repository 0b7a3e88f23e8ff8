"""`bt-hf evaluate`."""

import logging
from collections.abc import Sequence

from bt_hf.api.arguments import Input, checked_sources
from bt_hf.errors import RecipeError
from bt_hf.evaluation.scores import COMET, METRIC_NAMES, Scores, reported_metrics
from bt_hf.recipe.generation import Engine
from bt_hf.recipe.translators import GivenModel
lazy from bt_hf.corpus import read_whole
lazy from bt_hf.corpus.references import references
lazy from bt_hf.decoding.lines import translate_set
lazy from bt_hf.decoding.opening import open_translator
lazy from bt_hf.decoding.resolving import resolve_translator
lazy from bt_hf.evaluation import comet
lazy from bt_hf.evaluation.comparison import compare, compare_means
lazy from bt_hf.ranks import this_process

log = logging.getLogger(__name__)


def evaluate(
    corpus: Input,
    models: GivenModel | Sequence[GivenModel] | None,
    source: str,
    target: str,
    *,
    metrics: Sequence[str] = (),
    server: str | None = None,
    prefix: str | None = None,
    engine: Engine = "auto",
) -> dict[str, Scores]:
    """Score each model on a parallel corpus. Those after the first get p-values against the first.

    `metrics` adds `chrf++` or `comet` to BLEU and chrF.
    """
    wanted = reported_metrics(*map(str.lower, [metrics] if isinstance(metrics, str) else metrics))
    if unknown := [metric for metric in wanted if metric not in METRIC_NAMES]:
        raise RecipeError(f"There is no metric `{unknown[0]}`. Use {', '.join(METRIC_NAMES)}.")
    sources = checked_sources(corpus, source, target)

    table = read_whole(sources, [source, target])
    if COMET in wanted:
        comet.require_comet()
    given = models if isinstance(models, Sequence) and not isinstance(models, str) else [models]
    systems: dict[str, list[str]] = {}
    for model in [resolve_translator(one, source, target, prefix, server=server) for one in given or [None]]:
        with open_translator(model, this_process(), engine) as translator:
            log.info("Translating %s lines with %s (%s)", f"{len(table):,}", model.name, translator.engine)
            label = model.name if model.name not in systems else f"{model.name} ({len(systems) + 1})"
            systems[label] = translate_set(translator, table[source].to_pylist())

    first, lexical = list(systems)[:1], [metric for metric in wanted if metric != COMET]
    scores = compare(systems, references(table, target), target, first, lexical)
    if COMET in wanted:
        by_line = comet.segment_scores(table[source].to_pylist(), systems, table[target].to_pylist())
        as_points = {name: (100 * lines).tolist() for name, lines in by_line.items()}
        for name, score in compare_means(as_points, comet.signature(), first).items():
            scores[name].root[COMET] = score
    return scores
