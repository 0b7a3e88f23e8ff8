"""Scores as they are stored and shown, and the one way to choose by them."""

from collections.abc import ItemsView, Mapping

from pydantic import BaseModel, RootModel

SIGNIFICANT = 0.05
FEWEST_TESTED_LINES = 30  # a bootstrap over fewer claims a certainty that it does not have
RARE_BELOW = 5  # a word that real text has fewer times is rare

BLEU, CHRF, CHRF_PLUS, COMET = "bleu", "chrf", "chrf++", "comet"
METRIC_NAMES = {BLEU: "BLEU", CHRF: "chrF", CHRF_PLUS: "chrF++", COMET: "COMET"}


def reported_metrics(*wanted: str) -> list[str]:
    """BLEU and chrF are always reported."""
    return list(dict.fromkeys([BLEU, CHRF, *wanted]))


class Score(BaseModel):
    score: float
    interval: float | None  # half the width of the 95% confidence interval; None for too small a set
    signature: str
    p_values: dict[str, float] = {}  # against each baseline, by its name; none for too small a set

    def __str__(self) -> str:
        return f"{self.score:.1f}" if self.interval is None else f"{self.score:.1f} ± {self.interval:.1f}"


class Scores(RootModel[dict[str, Score]]):
    """One system on one set, by metric."""

    def __getitem__(self, metric: str) -> Score:
        return self.root[metric]

    def items(self) -> ItemsView[str, Score]:
        return self.root.items()

    @property
    def bleu(self) -> Score:
        return self[BLEU]

    @property
    def chrf(self) -> Score:
        return self[CHRF]

    @property
    def points(self) -> dict[str, float]:
        return {metric: found.score for metric, found in self.items()}


class Gap(BaseModel):
    """How far one system is above another."""

    points: float
    p_value: float | None  # None for too small a set

    @classmethod
    def between(cls, systems: Mapping[str, Scores], system: str, other: str, metric: str) -> Gap:
        ours, theirs = systems[system][metric], systems[other][metric]
        # Each pair is tested once, under the later of the two.
        return cls(points=ours.score - theirs.score, p_value=ours.p_values.get(other, theirs.p_values.get(system)))

    @property
    def is_sure(self) -> bool:
        return self.p_value is not None and self.p_value < SIGNIFICANT


class DevScore(BaseModel):
    """What a checkpoint, a model or a study's variant is chosen by."""

    metric: str
    points: dict[str, float]  # by metric
    general_bleu: float | None = None
    allowed: bool = True  # false if it lost too much on the general dev set

    @property
    def value(self) -> float:
        return self.points[self.metric]

    def within(self, max_general_drop: float, start: DevScore | None) -> DevScore:
        """This score, marked as not allowed if it has lost more general BLEU than that since `start`."""
        if not start or start.general_bleu is None or self.general_bleu is None:
            return self
        return self.model_copy(update={"allowed": start.general_bleu - self.general_bleu <= max_general_drop})


class Check(BaseModel):
    """A check during training. Its scores are greedy, on up to 1,000 dev lines, so they differ from the final ones."""

    step: int
    loss: float
    dev: DevScore | None = None


def best_first[Candidate](candidates: Mapping[Candidate, DevScore]) -> list[Candidate]:
    """Those allowed come first, by the chosen metric and then by chrF. Of two equals, the earlier wins."""

    def merit(candidate: Candidate) -> tuple[bool, float, float]:
        score = candidates[candidate]
        return score.allowed, score.value, score.points[CHRF]

    return sorted(candidates, key=merit, reverse=True)


class Richness(BaseModel):
    perplexity: float
    type_token_ratio: float
    rare_words: float  # their share of all words
