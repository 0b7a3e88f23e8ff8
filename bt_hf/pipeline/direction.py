"""One direction of translation: its starting model, the models trained from it, and which is best."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bt_hf.evaluation.comparison import bleu_and_chrf, compare
from bt_hf.models import Model
from bt_hf.pipeline.inputs import model_record
from bt_hf.pipeline.results import CONTROL, DEV, GENERAL_DEV, START, DirectionRecord, TrainingRecord
from bt_hf.pipeline.scoring import Scorer
from bt_hf.pipeline.texts import Text
from bt_hf.training.checkpoints import DevScore

log = logging.getLogger(__name__)

_CHECKED_LINES = 1_000  # of each dev set, during training


@dataclass
class Direction:
    """Only dev sets choose anything. Test sets are first translated in `record`, when all is decided."""

    source: str
    target: str
    sets: dict[str, Text]
    scorer: Scorer
    max_general_drop: float
    systems: dict[str, Model] = field(default_factory=dict)
    trainings: dict[str, TrainingRecord] = field(default_factory=dict)
    dev_scores: dict[str, DevScore] = field(default_factory=dict)
    chosen: str = START
    _quick_start_score: DevScore | None = None

    @property
    def best(self) -> Model:
        return self.systems[self.chosen]

    @property
    def dev_sets(self) -> dict[str, Text]:
        return {name: self.sets[name] for name in (DEV, GENERAL_DEV) if name in self.sets}

    def consider(self, system: str, model: Model, training: TrainingRecord | None = None) -> None:
        """Add a candidate. It is chosen if it beats the best so far on dev; with no dev set, the last round is."""
        self.systems[system] = model
        if training:
            self.trainings[system] = training
        if not self.dev_sets:
            self.chosen = self.chosen if system == CONTROL else system
            return
        translations = [_lines(self._translated(system, name)) for name in self.dev_sets]
        references = [text.table[self.target].to_pylist() for text in self.dev_sets.values()]
        score = self.dev_scores[system] = self._dev_score(translations, references, self.dev_scores.get(START))
        log.info("  %s to %s, %s: %.1f BLEU on dev", self.source, self.target, system, score.bleu)
        if score[:3] > self.dev_scores[self.chosen][:3]:
            self.chosen = system

    def check(self, checkpoint: Model, scratch: Path) -> DevScore:
        """A quick score for a checkpoint."""
        if GENERAL_DEV in self.sets and self.systems and not self._quick_start_score:
            self._quick_start_score = self._quick_score(self.systems[START], scratch)
        return self._quick_score(checkpoint, scratch)

    @property
    def check_key(self) -> list[object]:
        """All that decides what `check` returns."""
        limit = (
            [self.systems[START].identity, self.max_general_drop] if GENERAL_DEV in self.sets and self.systems else []
        )
        return [[text.digest for text in self.dev_sets.values()], self.scorer.engine, limit]

    def record(self, with_tests: bool) -> DirectionRecord:
        store = self.scorer.store
        order = sorted(self.systems, key=lambda system: (system != START, system != CONTROL))
        sets = self.sets if with_tests else self.dev_sets
        translated = {name: {system: self._translated(system, name) for system in order} for name in sets}
        return DirectionRecord(
            source=self.source,
            target=self.target,
            start=model_record(self.systems[START]),
            chosen=self.chosen,
            models={
                system: store.relative(model.folder) if system in self.trainings else str(model.folder)
                for system, model in self.systems.items()
            },
            trainings=self.trainings,
            scores={
                name: compare(
                    {system: _lines(text) for system, text in by_system.items()},
                    sets[name].table[self.target].to_pylist(),
                    self.target,
                    baselines=[START, CONTROL],
                )
                for name, by_system in translated.items()
            },
            translations={
                name: {system: store.relative(text.file) for system, text in by_system.items()}
                for name, by_system in translated.items()
            },
        )

    def _translated(self, system: str, name: str) -> Text:
        return self.scorer.translations(self.systems[system], system, self.sets[name], name)

    def _quick_score(self, model: Model, scratch: Path) -> DevScore:
        tables = [text.table for text in self.dev_sets.values()]
        parts = [table.take(np.unique(np.arange(_CHECKED_LINES) * len(table) // _CHECKED_LINES)) for table in tables]
        translations = self.scorer.quick_translations(model, [part[self.source].to_pylist() for part in parts], scratch)
        return self._dev_score(translations, [part[self.target].to_pylist() for part in parts], self._quick_start_score)

    def _dev_score(
        self, translations: list[list[str]], references: list[list[str]], start: DevScore | None
    ) -> DevScore:
        (bleu, chrf), *general = (
            bleu_and_chrf(*sides, self.target) for sides in zip(translations, references, strict=True)
        )
        general_bleu = general[0][0] if general else None
        lost = (start.general_bleu or 0) - (general_bleu or 0) if start else 0
        return DevScore(lost <= self.max_general_drop, bleu, chrf, general_bleu)


def _lines(translated: Text) -> list[str]:
    return translated.table["translation"].to_pylist()
