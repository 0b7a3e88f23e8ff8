"""What results.json holds. Paths in it are relative to the output folder, but for the starting models'."""

from datetime import datetime
from pathlib import PurePath
from typing import Literal

from pydantic import BaseModel

from bt_hf.evaluation.scores import BLEU, Check, DevScore, Scores, best_first
from bt_hf.files import digest_of
from bt_hf.pipeline.layout import FORMAT
from bt_hf.recipe import GenerateSettings

START, CONTROL = "start", "control"  # systems, besides "round 1" and so on
DEV, GENERAL_DEV = "dev", "general dev"  # sets, besides the test sets

# What dev is: the user's own set, pairs held out of the bitext, or real targets with machine-made sources.
Evidence = Literal["given", "held out", "round trip", "none"]


class Timing(BaseModel):
    stage: str
    set_name: str | None = None  # the dev or test set that it worked on
    seconds: float  # in the launch that finished it
    reused: bool
    variant: str | None = None  # in a study, the first that needed it

    @property
    def title(self) -> str:
        return f"{self.stage}: {self.set_name}" if self.set_name else self.stage


class CountsRecord(BaseModel):
    read: int
    kept: int
    dropped: dict[str, int]  # by reason
    rejects: str | None = None  # the file of dropped lines


class ModelRecord(BaseModel):
    name: str  # a Hub id with `@commit`, a folder, `scratch`, or a server's name for its model
    folder: str | None  # None for a model on a server
    prefix: str  # goes before each input in plain transformers
    digest: str | None = None  # of its files, which tells local models apart without their paths
    prompted: bool = False  # a language model that is asked to translate
    shows_examples: bool = False

    def is_same_as(self, other: ModelRecord) -> bool:
        """Wherever their folders now are. A record of format 1 has no digest."""
        if self.digest and other.digest:
            return self.digest == other.digest or self.name == other.name
        return PurePath(self.name).name == PurePath(other.name).name


class CorpusRecord(BaseModel):
    """Synthetic pairs that this run made. `source` is the machine-made side."""

    config: str
    source: str
    target: str
    round: int
    backward: ModelRecord | None  # the model that translated, as this run first met it; None for empty sources
    backward_system: str = START  # or the round of this run that had improved it by then
    search: str
    engine: str | None
    counts: CountsRecord
    digest: str  # of its rows
    samples: list[dict[str, str]]  # evenly spaced pairs, by language


class TrainingRecord(BaseModel):
    steps: int
    planned_steps: int
    batch_tokens: int
    learning_rate: float
    dropout: float | None = None
    real_share: float
    real_finish: float = 0.0
    replay_share: float = 0.0
    new_characters: list[str] = []
    dropped: dict[str, int] = {}  # pairs that tokenizing left out, by reason
    checks: list[Check]
    kept_steps: list[int]  # the checkpoints whose mean is the trained model
    blend: float = 1.0  # the trained model's weight, against that of the model that it started from


class Drift(BaseModel):
    """How closely the kept model agrees with the start, on sentences drawn from what the start knew."""

    lines: int
    bleu: float


class SetRecord(BaseModel):
    source: str  # text files
    reference: str
    lines: int | None = None
    also_in_dev: int = 0  # lines of a test set that dev has too


class DirectionRecord(BaseModel):
    source: str
    target: str
    start: ModelRecord
    new_languages: list[str] = []  # which the start first had to learn from the bitext
    metric: str = BLEU
    evidence: Evidence
    memorised: bool = False  # the start knew the pairs held out of the bitext, so a round trip replaced them
    chosen: str
    models: dict[str, str | None]  # each system's folder
    trainings: dict[str, TrainingRecord]  # by system; `start` has one if it is from scratch or had to learn a language
    sets: dict[str, SetRecord]
    scores: dict[str, dict[str, Scores]]  # by set, then by system
    translations: dict[str, dict[str, str]]  # likewise: text files
    drift: Drift | None = None

    @property
    def model(self) -> str:
        folder = self.models[self.chosen]
        assert folder, "only a backward model can be on a server"
        return folder

    def label_of(self, set_name: str) -> str:
        return "round trip" if set_name == DEV and self.evidence == "round trip" else set_name

    @property
    def is_trained(self) -> bool:
        """Whether a round or the control went on from the start."""
        return bool(self.trainings.keys() - {START})

    @property
    def baselines(self) -> list[str]:
        """The systems that a later one is tested against."""
        if not self.is_trained:
            return []
        return [START, CONTROL] if {CONTROL} < self.trainings.keys() - {START} else [START]

    @property
    def best_trained(self) -> str:
        """The kept system or, if that is the start, the runner-up on dev."""
        if self.chosen != START:
            return self.chosen
        dev = {system: DevScore(metric=self.metric, points=s.points) for system, s in self.scores[DEV].items()}
        return next(system for system in best_first(dev) if system != START)

    @property
    def test_sets(self) -> list[str]:
        """The test sets or, for want of any, dev."""
        tests = [name for name in self.scores if name not in (DEV, GENERAL_DEV)]
        return tests or [name for name in self.scores if name == DEV]


class Generated(BaseModel):
    """The results of `generate`, and the part of a run's that concerns its corpora."""

    format: int = FORMAT
    version: str
    generate: GenerateSettings
    seed: int
    corpora: list[CorpusRecord]
    cleaning: dict[str, CountsRecord]
    timings: list[Timing]


class Results(Generated):
    verdict: str = ""
    checked: bool  # false if nothing could serve as a dev set
    foreign_corpora: int = 0  # of `data.synthetic`, those whose maker is unknown
    finished_at: datetime | None = None
    forward: DirectionRecord
    backward: DirectionRecord | None

    @property
    def run_id(self) -> str:
        """A few letters that tell this run from one with other models, text or settings."""
        return digest_of([self.seed, self.forward.start.digest, self.forward.models[self.forward.best_trained]])[:6]
