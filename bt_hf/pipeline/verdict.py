"""The answer as a record: better or not, by how much, how sure, and if not, why. `wording` puts it into words."""

from enum import Enum, auto
from typing import NamedTuple

from pydantic import BaseModel

from bt_hf.evaluation.scores import BLEU, Gap
from bt_hf.pipeline.results import CONTROL, DEV, GENERAL_DEV, START, DirectionRecord, Drift, Evidence, Results
from bt_hf.recipe import Recipe

_WEAK_RATIO = 0.7  # BLEU differs between directions, so only a wide gap means anything
_FEW_KEPT = 0.7  # of the back-translations
_FEW_PAIRS = 1_000
_LARGE_LOSS = 0.1  # of the start's score, at every check during training


class Outcome(Enum):
    BETTER = auto()
    MAY_BE_NOISE = auto()
    NOT_AHEAD_ON_TEST = auto()
    WORSE_ON_TEST = auto()
    UNCHECKED = auto()
    START_KEPT = auto()


class Cause(Enum):
    """Why the start was kept, likeliest first."""

    GENERAL_LOSS = auto()
    WEAK_BACKWARD = auto()
    MANY_DROPPED = auto()
    HELD_OUT_DEV = auto()
    TRAINING_HURT = auto()
    FEW_PAIRS = auto()
    LITTLE_TO_LEARN = auto()


class Gain(NamedTuple):
    set_name: str
    system: str
    baseline: str
    metric: str
    score: float
    gap: Gap


class Verdict(BaseModel):
    outcome: Outcome
    system: str  # the kept one or, if that is the start, the runner-up
    evidence: Evidence
    memorised: bool
    gains: list[Gain]  # on the test sets or, for want of any, on dev
    dev_gain: Gain | None
    control_beat_rounds: bool
    lacks_control: bool  # so the gain includes what the bitext alone would give
    also_in_dev: dict[str, tuple[int, int]]  # by test set: so many of its so many lines
    drift: Drift | None
    cause: Cause | None = None
    figures: tuple[float, ...] = ()  # those that show the cause


def is_weak(forward_bleu: float, backward_bleu: float) -> bool:
    return backward_bleu < _WEAK_RATIO * forward_bleu


def verdict_of(results: Results, direction: DirectionRecord, recipe: Recipe) -> Verdict:
    system = direction.best_trained
    baselines = [baseline for baseline in direction.baselines if baseline != system]
    gains = [_gain(direction, name, system, baseline) for name in direction.test_sets for baseline in baselines]
    verdict = Verdict(
        outcome=_outcome(direction, [gain.gap for gain in gains if gain.baseline == START]),
        system=system,
        evidence=direction.evidence,
        memorised=direction.memorised,
        gains=gains,
        dev_gain=_gain(direction, DEV, system, START) if DEV in direction.scores else None,
        control_beat_rounds=direction.chosen == CONTROL and recipe.rounds > 0,
        lacks_control=bool(recipe.data.bitext) and CONTROL not in direction.trainings,
        also_in_dev={name: (s.also_in_dev, s.lines or 0) for name, s in direction.sets.items() if s.also_in_dev},
        drift=direction.drift,
    )
    if verdict.outcome == Outcome.START_KEPT:
        verdict.cause, verdict.figures = _cause(results, direction, system, recipe)
    return verdict


def _gain(direction: DirectionRecord, name: str, system: str, baseline: str) -> Gain:
    scores, metric = direction.scores[name], direction.metric
    gap = Gap.between(scores, system, baseline, metric)
    return Gain(name, system, baseline, metric, scores[system][metric].score, gap)


def _outcome(direction: DirectionRecord, gaps: list[Gap]) -> Outcome:
    if direction.evidence == "none":
        return Outcome.UNCHECKED
    if direction.chosen == START:
        return Outcome.START_KEPT
    if any(gap.points < 0 and gap.is_sure for gap in gaps):
        return Outcome.WORSE_ON_TEST
    if any(gap.points > 0 and gap.is_sure for gap in gaps):
        return Outcome.BETTER
    return Outcome.MAY_BE_NOISE if any(gap.points > 0 for gap in gaps) else Outcome.NOT_AHEAD_ON_TEST


def _cause(
    results: Results, direction: DirectionRecord, system: str, recipe: Recipe
) -> tuple[Cause, tuple[float, ...]]:
    dev, metric = direction.scores[DEV], direction.metric
    if GENERAL_DEV in direction.scores and Gap.between(dev, system, START, metric).points > 0:
        lost = -Gap.between(direction.scores[GENERAL_DEV], system, START, BLEU).points
        return Cause.GENERAL_LOSS, (lost, recipe.train.max_general_drop)
    other = results.backward if direction.source == results.forward.source else results.forward
    if other and DEV in other.scores and direction.evidence != "round trip":
        bleus = dev[START].bleu.score, other.scores[DEV][START].bleu.score
        if is_weak(*bleus):
            return Cause.WEAK_BACKWARD, bleus
    counts = next((corpus.counts for corpus in results.corpora if corpus.source == direction.source), None)
    if counts and counts.kept < _FEW_KEPT * counts.read:
        return Cause.MANY_DROPPED, (counts.read - counts.kept, counts.read)
    if direction.evidence == "held out" and START not in direction.trainings:
        return Cause.HELD_OUT_DEV, ()
    training = direction.trainings[system]
    best_check = max(check.dev.value for check in training.checks if check.dev)
    if best_check < (1 - _LARGE_LOSS) * dev[START][metric].score:
        return Cause.TRAINING_HURT, (best_check, training.learning_rate)
    if counts and counts.kept < _FEW_PAIRS:
        return Cause.FEW_PAIRS, (counts.kept,)
    return Cause.LITTLE_TO_LEARN, ()
