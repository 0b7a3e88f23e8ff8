"""One direction of translation: its candidate models, and which of them is best on dev."""

import logging
from dataclasses import dataclass, field

from bt_hf.decoding.resolving import AnyModel
from bt_hf.evaluation.scores import METRIC_NAMES, DevScore, best_first
from bt_hf.models import Model
from bt_hf.pipeline.evaluator import Evaluator
from bt_hf.pipeline.results import CONTROL, START, Evidence, TrainingRecord

log = logging.getLogger(__name__)


@dataclass
class Direction:
    """Only dev sets choose anything. Test sets are first translated when all is decided."""

    evaluator: Evaluator
    given: AnyModel | None  # the pretrained model as the recipe names it; None for `scratch`
    evidence: Evidence
    memorised: bool = False
    models: dict[str, AnyModel] = field(default_factory=dict)
    trainings: dict[str, TrainingRecord] = field(default_factory=dict)
    dev_scores: dict[str, DevScore] = field(default_factory=dict)

    @property
    def source(self) -> str:
        return self.evaluator.source

    @property
    def target(self) -> str:
        return self.evaluator.target

    @property
    def chosen(self) -> str:
        """The best on dev. With no dev set it is the last round, or else the control."""
        if self.dev_scores:
            return best_first(self.dev_scores)[0]
        trained = [system for system in self.models if system not in (START, CONTROL)]
        return trained[-1] if trained else list(self.models)[-1]

    @property
    def has_much_to_keep(self) -> bool:
        """A model from scratch, or one that had to learn a language, knows nothing beyond the bitext."""
        return START not in self.trainings

    def trainable(self, system: str) -> Model:
        return as_trainable(self.models[system])

    def add(self, system: str, model: AnyModel, training: TrainingRecord | None = None) -> None:
        self.models[system] = model
        if training:
            self.trainings[system] = training
        if system == START and isinstance(model, Model):
            self.evaluator.start = model
        if self.evaluator.dev_sets:
            limit = self.evaluator.recipe.train.max_general_drop
            score = self.evaluator.dev_score(model, system).within(limit, self.dev_scores.get(START))
            self.dev_scores[system] = score
            where = "the round trip" if self.evidence == "round trip" else "dev"
            figure = f"{score.value:.1f} {METRIC_NAMES[score.metric]}"
            log.info("  %s to %s, %s: %s on %s", self.source, self.target, system, figure, where)


def as_trainable(model: AnyModel) -> Model:
    assert isinstance(model, Model), "a prompted model is never trained"
    return model
