"""What a study's results.json holds. Paths in it are relative to the recipe's output folder."""

from pydantic import BaseModel

from bt_hf.evaluation.scores import BLEU, DevScore, Gap, Richness, Scores, best_first
from bt_hf.pipeline.layout import FORMAT
from bt_hf.pipeline.results import CONTROL, DEV, Results, Timing, TrainingRecord
from bt_hf.recipe.studies import StudyName

BITEXT_ONLY, REAL, TARGETS, OTHER_TEXT = "bitext only", "real pairs", "their targets", "other text"  # arms
FUSION = "deep fusion"  # an arm for comparison alone, since its model cannot be shipped
OTHER_DEV = "other dev"
HUMAN = "human"


def name_of(arm: str, size: int | None) -> str:
    return arm if size is None else f"{arm}, {size:,}"


class VariantRecord(BaseModel):
    arm: str  # what it shares with its like at other sizes
    size: int | None  # the pairs in its bitext, or those added to the base
    start: str  # the name under which its starting model is scored
    baseline: str  # the variant that trains that model on the bitext alone
    runs: list[Results]  # one for each seed

    @property
    def system(self) -> str:
        """What its runs call the model that they trained."""
        return "round 1" if self.runs[0].corpora else CONTROL

    @property
    def training(self) -> TrainingRecord:
        return self.runs[0].forward.trainings[self.system]

    @property
    def real_pairs(self) -> int:
        return self.runs[0].cleaning["bitext"].kept

    @property
    def synthetic_pairs(self) -> int:
        return sum(corpus.counts.kept for corpus in self.runs[0].corpora)

    def by_seed(self, set_name: str) -> list[float]:
        return [run.forward.scores[set_name][self.system][run.forward.metric].score for run in self.runs]


class StudyResults(BaseModel):
    format: int = FORMAT
    version: str
    study: StudyName
    verdict: str = ""
    metric: str = BLEU
    winner: str
    seeds: list[int]
    comparisons: int = 1  # every p-value in `scores` has been multiplied by this (Bonferroni's correction)
    scores: dict[str, dict[str, Scores]]  # by set, then by variant or starting model: the mean over the seeds
    richness: dict[str, Richness] = {}  # by method, and of human text
    language_model: str | None = None  # None is the one trained on the user's text
    # By set, then by variant. None if real pairs gained nothing sure.
    recovered: dict[str, dict[str, float | None]] = {}
    variants: dict[str, VariantRecord]
    timings: list[Timing]

    def gap(self, name: str, other: str, set_name: str = DEV) -> Gap:
        return Gap.between(self.scores[set_name], name, other, self.metric)

    def ranked(self, names: list[str]) -> list[str]:
        """By dev alone, whatever they lose on the general dev set."""
        return best_first({name: DevScore(metric=self.metric, points=self.scores[DEV][name].points) for name in names})

    @property
    def contenders(self) -> list[str]:
        """The variants that can win, best first."""
        return self.ranked([name for name in self.variants if name != FUSION])

    @property
    def tied(self) -> list[str]:
        """The variants whose gap to the winner may be noise, best first."""
        return [n for n in self.contenders if n != self.winner and not self.gap(self.winner, n).is_sure]
