"""All that comes before the first round: the parallel text, the starting models, and the evidence to choose by."""

import logging
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from bt_hf.corpus import paired
from bt_hf.corpus.shards import Text
from bt_hf.decoding.prompting import PromptedModel
from bt_hf.decoding.resolving import AnyModel
from bt_hf.errors import RecipeError
from bt_hf.evaluation.scores import best_first
from bt_hf.models import Model, scratch
from bt_hf.pipeline import dev_sets
from bt_hf.pipeline.back_translation import Synthetic, made_earlier
from bt_hf.pipeline.corpora import Corpora
from bt_hf.pipeline.direction import Direction
from bt_hf.pipeline.evaluator import Evaluator
from bt_hf.pipeline.fine_tuning import Trained, fine_tune
from bt_hf.pipeline.inputs import held_out_sources
from bt_hf.pipeline.results import DEV, START, Evidence
from bt_hf.pipeline.store import Step, Store
from bt_hf.recipe import SCRATCH, Recipe, languages
from bt_hf.training.examples import Corpus
from bt_hf.training.plan import Purpose, make_plan
lazy from bt_hf.models.new_language import save_with_languages

log = logging.getLogger(__name__)


@dataclass
class Data:
    """The text that the rounds of a run share."""

    recipe: Recipe
    corpora: Corpora
    whole_bitext: Text | None = None
    bitext: Text | None = None  # without any dev set that was held out of it
    monolingual: dict[str, Text] = field(default_factory=dict)
    made_earlier: list[Synthetic] = field(default_factory=list)

    @property
    def real(self) -> list[Corpus]:
        """One corpus for each of the bitext's sources, which have weights of their own."""
        if not self.bitext:
            return []
        sources = paired(self.recipe.data.bitext, [self.recipe.source, self.recipe.target])
        parts = ((self.bitext.of_source(number), source) for number, source in enumerate(sources))
        return [Corpus(pairs, "real", source.weight) for pairs, source in parts if len(pairs)]


def read_parallel_text(recipe: Recipe, models: dict[str, AnyModel], store: Store) -> Data:
    corpora, pair = Corpora(store, recipe.clean, recipe.generate.shard_size), [recipe.source, recipe.target]
    for name, sources in held_out_sources(recipe).items():
        corpora.read_set(name, sources, pair)
    data = Data(recipe, corpora)
    if recipe.data.bitext:
        data.bitext = data.whole_bitext = corpora.cleaned("bitext", recipe.data.bitext, pair, ready_models(models))
        if not recipe.data.dev:
            dev = dev_sets.held_out_of(store, "the bitext", data.bitext, pair)
            corpora.held_out = {DEV: dev} | corpora.held_out
            data.bitext = dev_sets.without(store, data.bitext, dev)
    return data


def read_other_text(data: Data, models: list[Model], is_dual: bool) -> None:
    """The monolingual text, and the synthetic pairs that this run does not make."""
    recipe, corpora = data.recipe, data.corpora
    for language in [recipe.target, recipe.source] if is_dual else [recipe.target]:
        if sources := recipe.monolingual(language):
            # `like` is target-language text, so the source language's lines are chosen by the bitext.
            settings = recipe.generate if language == recipe.target else recipe.generate.model_copy(update={"like": []})
            data.monolingual[language] = corpora.monolingual(
                sources, language, models, settings, data.bitext, recipe.seed
            )
    for number, source in enumerate(paired(recipe.data.synthetic, [recipe.source, recipe.target]), 1):
        name = f"pairs of synthetic corpus {number}"
        data.made_earlier.append(made_earlier(corpora, name, source, recipe.source, recipe.target, models))
        if data.made_earlier[-1].has_empty_sources and not data.bitext:
            raise RecipeError(f"`data.synthetic`: the sources of {source.path} are empty, so it needs `data.bitext`.")


def start_directions(data: Data, models: dict[str, AnyModel], is_dual: bool) -> tuple[Direction, Direction | None]:
    """Read the rest of the text, then give each direction its dev set and its scored starting model."""
    recipe, corpora = data.recipe, data.corpora
    if recipe.rounds:
        read_other_text(data, ready_models(models), is_dual)
    evidence: Evidence = "none" if DEV not in corpora.held_out else "given" if recipe.data.dev else "held out"
    evaluator = Evaluator(corpora.store, recipe, recipe.source, recipe.target, dict(corpora.held_out))
    forward = Direction(evaluator, models.get("forward"), evidence)
    backward = None
    if recipe.needs_backward:
        backward = Direction(evaluator.reversed(), models.get("backward"), evidence)
        backward.evaluator.sets = dict(evaluator.sets)
        if isinstance(backward.given, PromptedModel):
            backward.given = _with_best_prompt(backward.given, backward.evaluator, data.bitext)
    directions = [direction for direction in (forward, backward) if direction]
    first = {d.source: _first_training(data, d) for d in directions if not can_translate(d.given)}
    starts = {d.source: d.given for d in directions if d.given} | {source: t.model for source, t in first.items()}
    # A forward model that has only just been trained cannot know the held-out pairs.
    if evidence == "none" or (evidence == "held out" and forward.source not in first):
        _consider_round_trip(data, forward, backward, starts, is_dual)
    for direction in directions:
        trained = first.get(direction.source)
        direction.add(START, starts[direction.source], trained.record if trained else None)
    return forward, backward


def can_translate(model: AnyModel | None) -> bool:
    """False for a model from scratch, and for one that has yet to learn a language."""
    return isinstance(model, PromptedModel) or bool(model and not model.lacks)


def ready_models(models: dict[str, AnyModel]) -> list[Model]:
    """Those whose tokenizers say which lines are too long."""
    return [model for model in models.values() if isinstance(model, Model) and can_translate(model)]


def with_examples(model: PromptedModel, bitext: Text) -> PromptedModel:
    return model.with_examples(bitext.table.select([model.source, model.target]))


def _with_best_prompt(model: PromptedModel, evaluator: Evaluator, bitext: Text | None) -> PromptedModel:
    """The prompt shows pairs of the bitext if that scores better on dev."""
    if not bitext or not evaluator.dev_sets:
        return model
    prompts = {"no examples": model, "examples": with_examples(model, bitext)}
    scores = {name: evaluator.dev_score(prompted, f"start, shown {name}") for name, prompted in prompts.items()}
    best = best_first(scores)[0]
    log.info(
        "  the prompt shows %s: %.1f on dev, against %.1f",
        best,
        *sorted((s.value for s in scores.values()), reverse=True),
    )
    return prompts[best]


def _consider_round_trip(
    data: Data, forward: Direction, backward: Direction | None, starts: dict[str, AnyModel], is_dual: bool
) -> None:
    """Choose by a round trip where there is no dev set, or where the start knows the one held out of the bitext.

    `starts` has the starting models by the language that they read.
    """
    corpora, store = data.corpora, data.corpora.store
    is_optional = forward.evidence == "held out" or data.recipe.data.dev == "none"

    def trip_of(learner: Direction, teacher: Direction | None) -> Text | None:
        earlier = [made.pairs for made in data.made_earlier if not made.has_empty_sources]
        text = data.monolingual.get(learner.target) if teacher else next(iter(earlier), None)
        if not text or (is_optional and len(text) < dev_sets.SMALLEST_TEXT):
            return None
        if teacher:
            targets = dev_sets.held_out_of(store, f"monolingual {learner.target}", text, [learner.target])
            return dev_sets.round_trip(targets, "round trip", starts[teacher.source], learner.evaluator)
        return dev_sets.held_out_of(store, "the synthetic pairs", text, [learner.source, learner.target])

    if not (trip := trip_of(forward, backward)):
        return
    if is_memorised := forward.evidence == "held out":
        models = starts[forward.source], starts.get(forward.target)
        if not dev_sets.is_memorised(corpora.held_out[DEV], trip, *models, forward.evaluator):
            return
        del corpora.held_out[DEV]
    bitext = data.whole_bitext
    for learner, own in ((forward, trip), (backward, trip_of(backward, forward) if backward and is_dual else None)):
        if learner:
            learner.evaluator.sets.pop(DEV, None)
            learner.evidence, learner.memorised = "round trip" if own else "none", is_memorised
        if learner and own:
            learner.evaluator.sets = {DEV: own} | learner.evaluator.sets
            corpora.held_out[f"round trip into {learner.target}"] = own
            bitext = bitext and dev_sets.without(store, bitext, own)
    data.bitext = bitext
    data.made_earlier = [replace(made, pairs=dev_sets.without(store, made.pairs, trip)) for made in data.made_earlier]


def _first_training(data: Data, direction: Direction) -> Trained:
    """A model from scratch, or one that has to learn a language, first trains on the bitext alone."""
    assert not isinstance(direction.given, PromptedModel), "a prompted model needs no training"
    start, purpose = untrained(data, direction.given, direction.source, direction.target)
    plan_for = partial(make_plan, data.recipe, purpose, start, data.recipe.seed, "none")
    return fine_tune(direction.evaluator, START, start, data.real, plan_for, data.recipe.seed)


def untrained(data: Data, given: Model | None, source: str, target: str) -> tuple[Model, Purpose]:
    """A new model, or the given one with pieces for the languages that it lacks."""
    assert data.bitext, "a recipe with such a model has a bitext"
    recipe, bitext = data.recipe, data.bitext
    purpose: Purpose
    if given:
        purpose, title = "new language", f"Adding {' and '.join(map(languages.english_name, given.lacks))} to a model"
        settings: list[Any] = [given.identity, given.lacks]
        save = partial(save_with_languages, given, bitext.table, recipe.seed)
    else:
        purpose, title = "scratch", "Making a new model"
        size = scratch.size_for(recipe.scratch, len(bitext))
        pieces = recipe.scratch.vocabulary or size.vocabulary
        settings = [repr(size), pieces]
        save = partial(scratch.save_new_model, bitext.table, source, target, size, pieces, recipe.seed)

    def build(folder: Path) -> dict[str, Any]:
        save(folder / "model")
        return {}

    step = Step("new", f"{title}, {source} to {target}", [bitext.digest, source, target, settings, recipe.seed])
    folder = data.corpora.store.stage(step, build).folder / "model"
    model = given.trained_into(folder, given.name) if given else Model.open(SCRATCH, folder, source, target)
    return model, purpose
