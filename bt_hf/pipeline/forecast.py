"""What a run would do: its long work, which of that is finished, its settings, and rough costs."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from bt_hf import corpus
from bt_hf.corpus.shards import Text
from bt_hf.decoding.decoder import BEAM, Search
from bt_hf.decoding.prompting import PromptedModel
from bt_hf.decoding.prompting.model import Estimate
from bt_hf.decoding.resolving import AnyModel
from bt_hf.files import derived_seed, size_of
from bt_hf.models import Model
from bt_hf.pipeline.back_translation import translation_step
from bt_hf.pipeline.costs import Costs
from bt_hf.pipeline.dev_sets import held_out_size
from bt_hf.pipeline.direction import as_trainable
from bt_hf.pipeline.evaluator import CHECKED_LINES
from bt_hf.pipeline.inputs import is_dual
from bt_hf.pipeline.rehearsal import RehearsalStore, Unfinished
from bt_hf.pipeline.results import CONTROL, DEV, START, CountsRecord
from bt_hf.pipeline.rounds import run_rounds
from bt_hf.pipeline.starting import (
    Data,
    can_translate,
    read_other_text,
    read_parallel_text,
    ready_models,
    untrained,
    with_examples,
)
from bt_hf.recipe import Recipe
from bt_hf.synthesis.search import search_of
from bt_hf.training.blending import WEIGHTS
from bt_hf.training.mixing import CorpusSize, Origin, Sizes
from bt_hf.training.plan import Blend, Plan, Purpose, control_plan, make_plan, replay_pairs

_SAMPLED_LINES = 2_000
_COPIES_OF_TEXT = 9  # translated, filtered, kept and tokenized, each with two sides, and then compressed


@dataclass(frozen=True)
class Job:
    title: str
    reused: bool = False
    lines: int | None = None  # those that are still to translate
    plan: Plan | None = None
    seconds: float | None = None  # None where a language model sets the pace
    size: int = 0  # in bytes
    usage: Estimate | None = None  # of a language model


@dataclass(frozen=True)
class Forecast:
    is_finished: bool  # all translating and training is there to reuse
    jobs: list[Job]
    cleaning: dict[str, CountsRecord]
    size: int  # what the folder would grow by, in bytes

    @property
    def seconds(self) -> float:
        return sum(job.seconds or 0 for job in self.jobs)


def forecast(recipe: Recipe, models: dict[str, AnyModel], store: RehearsalStore) -> Forecast:
    """The run itself is followed as far as its work is finished. The rest is estimated from the text's size."""
    size_before = size_of(store.root)
    with suppress(Unfinished):
        return Forecast(True, [], run_rounds(recipe, models, store).results().cleaning, 0)
    data, trains_both = read_parallel_text(recipe, models, store), is_dual(recipe, models)
    if recipe.rounds:
        read_other_text(data, ready_models(models), trains_both)
    jobs = _Jobs(data, store, models, trains_both).of_run()
    return Forecast(False, jobs, data.corpora.counts, size_of(store.root) - size_before + sum(job.size for job in jobs))


@dataclass
class _Jobs:
    data: Data
    store: RehearsalStore
    given: dict[str, AnyModel]
    trains_both: bool
    jobs: list[Job] = field(default_factory=list)
    trainings: int = 0  # among those jobs

    def of_run(self) -> list[Job]:
        recipe, starts = self.data.recipe, dict(self.given)
        directions = {"forward": (recipe.source, recipe.target), "backward": (recipe.target, recipe.source)}
        for role in directions if recipe.needs_backward else ["forward"]:
            if not can_translate(given := starts.get(role)):
                assert not isinstance(given, PromptedModel)
                starts[role], purpose = untrained(self.data, given, *directions[role])
                self._train(START, as_trainable(starts[role]), purpose, [])
        forward, backward, rounds = as_trainable(starts["forward"]), starts.get("backward"), []
        last_round = recipe.rounds if self.trains_both else min(recipe.rounds, 1)
        for number in range(1, last_round + 1):
            if backward and self.trains_both:
                self._round(number, "backward", as_trainable(backward), forward)
            rounds.append(self._round(number, "forward", forward, backward))
        if recipe.control:
            self._train(CONTROL, forward, "control", [], rounds)
        if backward and recipe.data.dev in ([], "none"):
            text, title = self.data.monolingual[recipe.target], f"A round trip, {recipe.target} to {recipe.source}"
            lines = held_out_size(len(text)) + len(self.data.corpora.held_out.get(DEV, ()))
            self.jobs.append(self._translation(title, backward, text, lines, BEAM, in_float32=True))
        sets = self.data.corpora.held_out
        self._score(forward, 1 + len(rounds) + recipe.control, sets)
        if backward and self.trains_both:
            self._score(backward, 1 + len(rounds), sets)
        elif backward:
            self._score(backward, 1, {name: text for name, text in sets.items() if name not in recipe.data.test})
        return self.jobs

    @cached_property
    def costs(self) -> Costs:
        return Costs(self.store.ranks)

    def _round(self, number: int, role: str, learner: Model, teacher: AnyModel | None) -> Plan:
        recipe, mix = self.data.recipe, list[tuple[Origin, Text]]()
        if role == "forward":
            mix += [("empty" if made.has_empty_sources else "synthetic", made.pairs) for made in self.data.made_earlier]
        if text := self.data.monolingual.get(learner.target):
            mix.append(("synthetic" if teacher else "empty", text))
        if text and teacher:
            self._translate(text, teacher, number, role)
        keeps = can_translate(self.given.get(role)) and not recipe.train.specialist
        blend: Blend = "by dev" if keeps else "none"
        replays = keeps and isinstance(teacher, Model)
        return self._train(f"round {number}", learner, "round", mix, blend=blend, replays=replays)

    def _translate(self, text: Text, model: AnyModel, number: int, role: str) -> None:
        recipe = self.data.recipe
        search, search_name = search_of(recipe.generate, model)
        # A teacher that is trained first has back-translations to reuse only if the run got as far as them.
        teacher = self.given.get("backward" if role == "forward" else "forward")
        if can_translate(teacher) and (not self.trains_both or (number, role) == (1, "backward")):
            step = translation_step("", model, search, recipe.generate, derived_seed(recipe.seed, number))
            self.store.lines_to_translate(step, text)
        left = list(self.store.lines_left[text.digest].values())[number - 1 : number] or [len(text)]
        lines = 0 if self._is_next_training_finished else left[0]
        title = f"Back-translating for round {number}, {model.source} to {model.target}, with {search_name} search"
        size = _COPIES_OF_TEXT * text.table[model.source].nbytes * lines // len(text)
        self.jobs.append(replace(self._translation(title, model, text, lines, search), size=size))

    def _score(self, model: AnyModel, systems: int, sets: dict[str, Text]) -> None:
        if sets:
            text = Text(tuple(shard for one in sets.values() for shard in one.shards))
            if isinstance(model, PromptedModel) and self.data.bitext:
                systems = 2  # with and without examples in the prompt
            title = f"Scoring, {model.source} to {model.target}"
            self.jobs.append(self._translation(title, model, text, systems * len(text), BEAM, in_float32=True))

    def _translation(
        self, title: str, model: AnyModel, text: Text, lines: int, search: Search, in_float32: bool = False
    ) -> Job:
        if not lines:
            return Job(title, reused=True)
        sample = _sample(text, model.source)
        if isinstance(model, PromptedModel):
            # The dearer of the two prompts that dev will choose between.
            shown = with_examples(model, self.data.bitext) if self.data.bitext else model
            return Job(title, lines=lines, usage=shown.estimate(sample, lines))
        tokens = lines * np.mean([len(ids) + 1 for ids in model.tokenizer.encode_sources(sample)])
        return Job(title, lines=lines, seconds=self.costs.decoding_seconds(model, tokens, search.beam_size, in_float32))

    def _train(
        self,
        system: str,
        start: Model,
        purpose: Purpose,
        synthetic: list[tuple[Origin, Text]],
        rounds: list[Plan] | None = None,
        blend: Blend = "none",
        replays: bool = False,
    ) -> Plan:
        recipe = self.data.recipe
        mix = [(corpus.origin, corpus.pairs) for corpus in self.data.real] + synthetic
        sizes = _sizes(start, mix, replays)
        if rounds:
            plan = control_plan(recipe, rounds[0], sum(plan.steps for plan in rounds), sizes)
        else:
            plan = make_plan(recipe, purpose, start, recipe.seed, blend, sizes)
        title = f"Training {system}, {start.source} to {start.target}"
        if self._is_next_training_finished:
            self.jobs.append(Job(title, reused=True))
        else:
            dev_lines = min(len(self.data.corpora.held_out.get(DEV, ())), CHECKED_LINES) or CHECKED_LINES
            checks = plan.steps / plan.check_every + len(WEIGHTS)
            decoded = (checks * dev_lines + sizes.pairs("replay")) * sizes.target_lengths.mean()
            seconds = self.costs.training_seconds(start, plan)
            seconds += self.costs.decoding_seconds(start, decoded, beam_size=1, in_float32=True)
            self.jobs.append(Job(title, plan=plan, seconds=seconds, size=self.costs.training_bytes(start, plan)))
        self.trainings += 1
        return plan

    @property
    def _is_next_training_finished(self) -> bool:
        return self.trainings < len(self.store.finished_trainings)


def _sample(text: Text, language: str) -> list[str]:
    lines = pa.concat_tables(shard.read().select([language]) for shard in text.shards)
    return corpus.spread(lines, _SAMPLED_LINES)[language].to_pylist()


def _sizes(model: Model, mix: list[tuple[Origin, Text]], replays: bool) -> Sizes:
    """As if every pair were kept, with each side as long as the target side of a sample."""
    counts = [CorpusSize(origin, 1.0, len(text)) for origin, text in mix]
    samples = [model.tokenizer.encode_targets(_sample(text, model.target)) for _, text in mix]
    if replays:
        real = sum(count.pairs for count in counts if count.origin == "real")
        synthetic = sum(count.pairs for count in counts) - real
        counts.append(CorpusSize("replay", 1.0, replay_pairs(real, synthetic)))
        samples.append(samples[-1])
    parts = zip(samples, counts, strict=True)
    lengths = np.concatenate([np.resize([len(ids) + 1 for ids in sample], count.pairs) for sample, count in parts])
    return Sizes(counts, lengths, lengths)
