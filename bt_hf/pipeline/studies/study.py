"""A whole study: plan the variants, run each for the same steps, and compare them."""

import logging
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bt_hf import corpus
from bt_hf.errors import RecipeError
from bt_hf.evaluation.comparison import compare_over_seeds
from bt_hf.evaluation.scores import DevScore, Scores, best_first, reported_metrics
from bt_hf.files import lines_in
from bt_hf.models.causal import CausalModel
from bt_hf.pipeline.folder import OutputFolder
from bt_hf.pipeline.inputs import Models, starting_models
from bt_hf.pipeline.results import DEV, GENERAL_DEV, START, Results
from bt_hf.pipeline.rounds import Run, run_rounds
from bt_hf.pipeline.starting import Data, can_translate, read_parallel_text, start_directions
from bt_hf.pipeline.studies.deep_fusion import run_deep_fusion
from bt_hf.pipeline.studies.findings import verdict
from bt_hf.pipeline.studies.results import FUSION, OTHER_TEXT, REAL, TARGETS, StudyResults, VariantRecord, name_of
from bt_hf.pipeline.studies.richness import real_source_text, richness_of_methods
from bt_hf.pipeline.studies.subsets import Subsets
from bt_hf.pipeline.studies.variants import Variant, variants_of
from bt_hf.recipe import Recipe, changed
from bt_hf.recipe.studies import StudyName

log = logging.getLogger(__name__)


def run_study(
    study: StudyName,
    given: Recipe,
    common: Recipe,
    models: Models,
    language_model: CausalModel | None,
    folder: OutputFolder,
) -> tuple[StudyResults, Recipe]:
    """The results, and the recipe that made the winner."""
    _refuse_memorised_dev(common, models, folder)
    data = read_parallel_text(common, models, folder.store)
    assert data.bitext, "a study has one"
    variants = variants_of(study, common, Subsets(data, data.bitext))
    real_text = real_source_text(data, given) if study == "methods" else []
    seeds = [(common.seed + number) % 2**32 for number in range(common.study.seeds)]
    records, recipes, first_run = _run_variants(variants, seeds, folder)

    scores = _compare(records, data, folder.path)
    results = StudyResults(
        version=version("bt-hf"),
        study=study,
        metric=common.metric,
        winner=_winner(records, scores, common),
        seeds=seeds,
        comparisons=len(records),
        scores=scores,
        variants=records,
        timings=[],
    )
    if study == "methods":
        assert first_run.backward, "the variant that goes first back-translates"
        results.richness = richness_of_methods(variants, first_run.backward, real_text, language_model)
        results.language_model = language_model.name if language_model else None
    if study == "real-vs-synthetic":
        results.recovered = {name: recovered(results, name) for name in scores}
    results.verdict, results.timings = verdict(results), folder.store.timings
    return results, recipes[results.winner]


def recovered(results: StudyResults, set_name: str) -> dict[str, float | None]:
    """Each synthetic variant's gain over the base, as a share of what as many real pairs gain."""
    shares = {}
    for name, variant in results.variants.items():
        if variant.arm in (TARGETS, OTHER_TEXT):
            own, real = (results.gap(n, variant.baseline, set_name) for n in (name, name_of(REAL, variant.size)))
            shares[name] = own.points / real.points if real.points > 0 and real.is_sure else None
    return shares


def _refuse_memorised_dev(recipe: Recipe, models: Models, folder: OutputFolder) -> None:
    """A run would choose by a round trip instead, but that favours the methods whose sources resemble its own."""
    if recipe.data.dev or not can_translate(models.get("forward")):
        return
    forward, _ = start_directions(read_parallel_text(recipe, models, folder.store), models, is_dual=False)
    if forward.memorised:
        raise RecipeError(
            "The starting model seems to have been trained on the bitext, so pairs held out of it cannot name a "
            "winner. Give `data.dev`, with pairs that the model has not seen."
        )


def _run_variants(
    variants: list[Variant], seeds: list[int], folder: OutputFolder
) -> tuple[dict[str, VariantRecord], dict[str, Recipe], Run]:
    """The last variant goes first. Its plan sets everyone's dropout, and the number and size of their steps."""
    models = {variant.name: starting_models(variant.recipe, folder) for variant in variants}
    records = {
        v.name: VariantRecord(arm=v.arm, size=v.size, start=v.start, baseline=v.baseline, runs=[]) for v in variants
    }
    recipes: dict[str, Recipe] = {}
    runs: list[Run] = []
    matched: dict[str, Any] = {}
    work = [(seed, variant) for seed in seeds for variant in [variants[-1], *variants[:-1]]]
    for number, (seed, variant) in enumerate(work, 1):
        folder.store.variant = f"{variant.name}, seed {seed}" if len(seeds) > 1 else variant.name
        log.info("\nVariant %d of %d: %s", number, len(work), folder.store.variant)
        own_models, record = models[variant.name], records[variant.name]
        recipe = changed(variant.recipe, seed=seed, train=matched)
        recipes.setdefault(variant.name, recipe)
        if variant.arm == FUSION:
            text, others = runs[0].data.monolingual[recipe.target], records[variants[-1].name].training
            run = run_deep_fusion(recipe, own_models, folder.store, text, others)
        else:
            run = run_rounds(recipe, own_models, folder.store)
        record.runs.append(run.results().model_copy(update={"timings": []}))
        if not runs:
            runs, plan = [run], record.training
            matched = {
                "max_steps": plan.steps,
                "epochs": None,
                "batch_tokens": plan.batch_tokens,
                "dropout": plan.dropout,
            }
    folder.store.variant = None
    return records, recipes, runs[0]


def _compare(records: dict[str, VariantRecord], data: Data, output: Path) -> dict[str, dict[str, Scores]]:
    systems: dict[str, tuple[list[Results], str]] = {}
    for name, record in records.items():
        systems.setdefault(record.start, (record.runs, START))
        systems[name] = record.runs, record.system
    target, metrics = data.recipe.target, reported_metrics(data.recipe.metric)
    scores = {}
    for set_name, text in data.corpora.held_out.items():
        translations = {
            name: [lines_in(output / run.forward.translations[set_name][system]) for run in runs]
            for name, (runs, system) in systems.items()
        }
        references = corpus.references(text.table, target)
        scores[set_name] = compare_over_seeds(translations, references, target, list(systems), metrics, len(records))
    return scores


def _winner(records: dict[str, VariantRecord], scores: dict[str, dict[str, Scores]], recipe: Recipe) -> str:
    def dev_score(name: str) -> DevScore:
        general = scores[GENERAL_DEV][name].bleu.score if GENERAL_DEV in scores else None
        return DevScore(metric=recipe.metric, points=scores[DEV][name].points, general_bleu=general)

    limit, starts = recipe.train.max_general_drop, {name: r.start for name, r in records.items() if name != FUSION}
    return best_first({name: dev_score(name).within(limit, dev_score(start)) for name, start in starts.items()})[0]
