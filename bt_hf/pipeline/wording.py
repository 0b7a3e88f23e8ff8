"""A verdict in words, for the terminal, the report and the cards alike."""

from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from bt_hf.evaluation.scores import METRIC_NAMES, Gap
from bt_hf.pipeline.results import CONTROL, DEV, START, Drift
from bt_hf.pipeline.verdict import Cause, Outcome, Verdict

BASELINE_NAMES = {START: "the starting model", CONTROL: "the control"}

_HEADLINES = {
    Outcome.BETTER: "Better",
    Outcome.MAY_BE_NOISE: "Best on {dev}, but the gain may be noise",
    Outcome.NOT_AHEAD_ON_TEST: "Best on {dev}, but not ahead on any test set",
    Outcome.WORSE_ON_TEST: "Better on {dev}, but worse on a test set",
    Outcome.UNCHECKED: "Nothing was checked",
    Outcome.START_KEPT: "Not better, so the starting model was kept",
}
_CAUSES = {
    Cause.GENERAL_LOSS: "But it loses {:.1f} BLEU on the general dev set, and `train.max_general_drop` allows {:g}.",
    Cause.MANY_DROPPED: (
        "The filters dropped {:,.0f} of {:,.0f} back-translations, so the backward model may not know such text."
    ),
    Cause.HELD_OUT_DEV: (
        "Dev was held out of the bitext, which flatters a starting model that was trained on that bitext. "
        "Give `data.dev`, with pairs that it cannot have seen."
    ),
    Cause.FEW_PAIRS: "There were only {:,.0f} synthetic pairs. More monolingual text from dev's domain may help.",
    Cause.TRAINING_HURT: (
        "No checkpoint scored over {:.1f}, so training did harm from the first. Try a `train.learning_rate` below {:g}."
    ),
    Cause.LITTLE_TO_LEARN: (
        "Training did no harm, but taught the model nothing that dev needs. Text from dev's own domain may help."
    ),
}


class Wording(NamedTuple):
    headline: str
    details: str  # goes on from the headline and a colon

    def __str__(self) -> str:
        return f"{self.headline}: {self.details}"


def in_words(verdict: Verdict) -> Wording:
    dev = "the round trip" if verdict.evidence == "round trip" else "dev"
    headline = _HEADLINES[verdict.outcome].format(dev=dev)
    if verdict.outcome == Outcome.UNCHECKED:
        sentences = ["with no dev set, the trained model was kept, and it may be worse than the start."]
    elif verdict.outcome == Outcome.START_KEPT:
        sentences = _why_the_start_was_kept(verdict, dev)
    else:
        sentences = _gains(verdict, dev)
    if verdict.cause == Cause.GENERAL_LOSS:
        headline = "The starting model was kept"
    return Wording(headline, " ".join([*sentences, *_cautions(verdict)]))


def gaps_in_words(gaps: Mapping[str, Gap]) -> str:
    """Takes the gap to each baseline, by the baseline's name in words."""

    def one(label: str, gap: Gap) -> str:
        size = f"{abs(gap.points):.1f}"
        relation = "level with" if size == "0.0" else f"+{size} over" if gap.points > 0 else f"{size} below"
        sureness = "too few lines for a test" if gap.p_value is None else f"p = {gap.p_value:.3f}"
        return f"{relation} {label} ({sureness})"

    return " and ".join(one(label, gap) for label, gap in gaps.items())


def weak_backward_model(forward_bleu: float, backward_bleu: float) -> str:
    return (
        f"The backward model scores {backward_bleu:.1f} BLEU on dev, well below the forward model's "
        f"{forward_bleu:.1f}, and a weak backward model can make the forward one worse."
    )


def drift_in_words(drift: Drift | None) -> str:
    if not drift:
        return "Its drift outside the domain was not measured: that takes an encoder-decoder backward model."
    return (
        f"Outside this run's text, the model's translations agree with its start's to {drift.bleu:.0f} "
        f"BLEU, where 100 is no change. That is measured on {drift.lines} sentences that the backward model made up "
        "from random pieces. It shows how far the model moved, and not whether for better or worse."
    )


def _gains(verdict: Verdict, dev: str) -> list[str]:
    by_set = []
    for name, group in groupby(verdict.gains, key=lambda gain: gain.set_name):
        gains = list(group)
        against = gaps_in_words({BASELINE_NAMES[gain.baseline]: gain.gap for gain in gains})
        by_set.append(
            f"{gains[0].score:.1f} {METRIC_NAMES[gains[0].metric]} on {dev if name == DEV else name}, {against}"
        )
    sentences = [f"{verdict.system} scores {'; '.join(by_set)}."]
    if verdict.control_beat_rounds:
        sentences.append("Back-translation did not beat training on the bitext alone, so the control was kept.")
    if verdict.lacks_control and verdict.outcome != Outcome.NOT_AHEAD_ON_TEST:
        sentences.append("Any gain includes what the bitext alone would give; `control: true` measures that part.")
    if verdict.gains[0].set_name == DEV:
        sentences.append(f"{dev.capitalize()} also chose the model, so give `data.test` for an unbiased figure.")
    return sentences


def _why_the_start_was_kept(verdict: Verdict, dev: str) -> list[str]:
    gain, cause = verdict.dev_gain, verdict.cause
    assert gain and cause, "only dev keeps the start"
    scores = f"{gain.score:.1f} {METRIC_NAMES[gain.metric]} on {dev} against its {gain.score - gain.gap.points:.1f}"
    explain = weak_backward_model if cause == Cause.WEAK_BACKWARD else _CAUSES[cause].format
    return [f"{verdict.system} scores {scores}.", explain(*verdict.figures)]


def _cautions(verdict: Verdict) -> list[str]:
    sentences = []
    if verdict.memorised:
        sentences.append("The starting model seems to have been trained on the bitext, so no part of that is dev.")
    if verdict.evidence == "round trip":
        sentences.append(
            "The evidence for the choice is indirect: a round trip of held-out text, through machine-made sources. "
            "`data.dev` gives direct evidence."
        )
    sentences += [
        f"{shared:,} of the {lines:,} lines of {name} are in dev too, which chose the model, so that figure is biased."
        for name, (shared, lines) in verdict.also_in_dev.items()
    ]
    return sentences
