"""A whole run: the starting models, the rounds, the control and the results."""

import logging
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version

from bt_hf.corpus.shards import Text
from bt_hf.decoding.resolving import AnyModel
from bt_hf.evaluation.scores import BLEU
from bt_hf.files import derived_seed
from bt_hf.models import Model
from bt_hf.pipeline.back_translation import Synthetic, synthesize
from bt_hf.pipeline.direction import Direction
from bt_hf.pipeline.fine_tuning import fine_tune
from bt_hf.pipeline.inputs import is_dual
from bt_hf.pipeline.origins import corpus_record
from bt_hf.pipeline.recording import direction_record
from bt_hf.pipeline.replay import Replay
from bt_hf.pipeline.results import CONTROL, START, CorpusRecord, Results
from bt_hf.pipeline.starting import Data, read_parallel_text, start_directions
from bt_hf.pipeline.store import Store
from bt_hf.pipeline.verdict import is_weak, verdict_of
from bt_hf.pipeline.wording import in_words, weak_backward_model
from bt_hf.recipe import Recipe
from bt_hf.training.examples import Corpus
from bt_hf.training.plan import Blend, Plan, control_plan, make_plan, replay_pairs

log = logging.getLogger(__name__)


@dataclass
class Run:
    data: Data
    forward: Direction
    backward: Direction | None
    corpora: list[CorpusRecord] = field(default_factory=list)
    pairs: dict[str, Text] = field(default_factory=dict)  # of each of those corpora, by its config
    first_round: tuple[Plan, list[Corpus]] | None = None  # the forward model's plan and replay, for the control

    def train_round(self, learner: Direction, teacher: Direction | None, number: int) -> bool:
        """Train the learner's best model on what the teacher's best translates. True if it got better.

        On captions, adding the learner's own translations lost 1 BLEU on dev at equal steps. Weighting the lines most
        like the bitext gained nothing, and nor did adding the last round's corpus, for two thirds more steps.
        """
        recipe, system = self.data.recipe, f"round {number}"
        seed, start = derived_seed(recipe.seed, number), learner.trainable(learner.chosen)
        mix = self.data.real
        if learner is self.forward:
            mix += map(self._in_mix, self.data.made_earlier)
        if text := self.data.monolingual.get(learner.target):
            model = teacher.models[teacher.chosen] if teacher else None
            made = synthesize(self.data.corpora, text, learner.source, learner.target, model, recipe.generate, seed)
            maker = (teacher.given or teacher.models[START], teacher.chosen) if teacher else (None, START)
            self.corpora.append(corpus_record(made, number, *maker))
            self.pairs[self.corpora[-1].config] = made.pairs
            mix.append(self._in_mix(made))
        replayed = self._replayed(learner, teacher, mix)
        plan_for = partial(make_plan, recipe, "round", start, seed, self.blend_for(learner))
        trained = fine_tune(learner.evaluator, system, start, mix + replayed, plan_for, seed)
        if learner is self.forward:
            self.first_round = self.first_round or (trained.plan, replayed)
        learner.add(system, trained.model, trained.record)
        return learner.chosen == system

    def train_control(self, start: Model | None = None) -> None:
        """The rounds' training without their synthetic pairs. With no rounds, it is plain fine-tuning."""
        recipe, forward = self.data.recipe, self.forward
        seed, start, mix = derived_seed(recipe.seed, 1), start or forward.trainable(START), self.data.real
        plan_for = partial(make_plan, recipe, "control", start, seed, self.blend_for(forward))
        if self.first_round:
            first_plan, replayed = self.first_round
            steps = sum(training.steps for system, training in forward.trainings.items() if system != START)
            mix, plan_for = mix + replayed, partial(control_plan, recipe, first_plan, steps)
        trained = fine_tune(forward.evaluator, CONTROL, start, mix, plan_for, seed)
        forward.add(CONTROL, trained.model, trained.record)

    def blend_for(self, learner: Direction) -> Blend:
        if self.data.recipe.train.specialist or not learner.has_much_to_keep:
            return "none"
        return "by round trip" if learner.evidence == "round trip" else "by dev"

    def replay_for(self, learner: Direction, teacher: Direction | None) -> Replay | None:
        """None where there is nothing to keep, or no encoder-decoder backward model to sample sentences."""
        start, sampler = learner.models[START], teacher.models[START] if teacher else None
        if learner.has_much_to_keep and isinstance(start, Model) and isinstance(sampler, Model):
            return Replay(self.data.corpora, self.data.recipe, start, sampler)
        return None

    def results(self) -> Results:
        recipe, forward, backward = self.data.recipe, self.forward, self.backward
        results = Results(
            version=version("bt-hf"),
            generate=recipe.generate,
            seed=recipe.seed,
            finished_at=datetime.now(UTC).replace(microsecond=0),
            checked=forward.evidence != "none",
            foreign_corpora=sum(made.is_foreign for made in self.data.made_earlier),
            forward=direction_record(forward, self.replay_for(forward, backward)),
            backward=direction_record(backward, self.replay_for(backward, forward)) if backward else None,
            corpora=self.corpora,
            cleaning=self.data.corpora.counts,
            timings=self.data.corpora.store.timings,
        )
        results.verdict = str(in_words(verdict_of(results, results.forward, recipe)))
        return results

    def _in_mix(self, made: Synthetic) -> Corpus:
        if made.has_empty_sources:
            return Corpus(made.pairs, "empty", made.weight)
        settings = self.data.recipe.generate
        return Corpus(made.pairs, "synthetic", made.weight, settings.adds_noise, settings.adds_tag)

    def _replayed(self, learner: Direction, teacher: Direction | None, mix: list[Corpus]) -> list[Corpus]:
        if self.data.recipe.train.specialist or not (replay := self.replay_for(learner, teacher)):
            return []
        real = sum(len(corpus.pairs) for corpus in mix if corpus.origin == "real")
        count = replay_pairs(real, sum(len(corpus.pairs) for corpus in mix) - real)
        pairs = replay.pairs(count, [corpus.pairs for corpus in mix])
        return [Corpus(pairs, "replay")] if len(pairs) else []


def run_rounds(recipe: Recipe, models: dict[str, AnyModel], store: Store) -> Run:
    data, trains_both = read_parallel_text(recipe, models, store), is_dual(recipe, models)
    forward, backward = start_directions(data, models, trains_both)
    if backward and forward.dev_scores and backward.dev_scores and forward.evidence != "round trip":
        bleus = [direction.dev_scores[START].points[BLEU] for direction in (forward, backward)]
        if is_weak(*bleus):
            log.warning("%s", weak_backward_model(*bleus))

    run = Run(data, forward, backward)
    for number in range(1, recipe.rounds + 1):
        # The backward model goes first, so that the forward model learns from the better one.
        backward_gained = backward is not None and trains_both and run.train_round(backward, forward, number)
        forward_gained = run.train_round(forward, backward, number)
        if not trains_both or not (forward_gained or backward_gained):
            break
    if recipe.control:
        run.train_control()
    return run
