"""Translating and scoring dev and test sets in one direction.

Scores that are reported, or that choose between models, come from float32 and a model's whole vocabulary.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from bt_hf import corpus
from bt_hf.corpus.shards import Text
from bt_hf.decoding.decoder import BEAM, GREEDY, Precision, Search
from bt_hf.decoding.lines import translate_set
from bt_hf.decoding.opening import open_translator
from bt_hf.decoding.resolving import AnyModel
from bt_hf.evaluation.comparison import points
from bt_hf.evaluation.scores import BLEU, DevScore, reported_metrics
from bt_hf.files import lines_in, remove, write_lines
from bt_hf.models import Model
from bt_hf.pipeline.back_translation import precision_for, replies_folder
from bt_hf.pipeline.layout import REFERENCE_FILE, SOURCE_FILE, TRANSLATION_FILE
from bt_hf.pipeline.results import DEV, GENERAL_DEV
from bt_hf.pipeline.store import Step, Store
from bt_hf.recipe import Recipe

CHECKED_LINES = 1_000  # of each dev set, during training

Check = Callable[[Path, Model], DevScore]  # takes a scratch folder and a checkpoint


@dataclass
class Evaluator:
    store: Store
    recipe: Recipe
    source: str
    target: str
    sets: dict[str, Text] = field(default_factory=dict)
    start: Model | None = None  # against which the general dev set is judged

    def __post_init__(self) -> None:
        self._quick_scores: dict[str, DevScore] = {}  # by model

    @property
    def dev_sets(self) -> dict[str, Text]:
        return {name: self.sets[name] for name in (DEV, GENERAL_DEV) if name in self.sets and DEV in self.sets}

    def reversed(self) -> Evaluator:
        return replace(self, source=self.target, target=self.source, start=None)

    def translation(self, model: AnyModel, system: str, text: Text, name: str, search: Search = BEAM) -> Path:
        """The folder that holds a system's translation of a set, beside the set's source and reference."""
        ranks, engine, rows = self.store.ranks, self.recipe.generate.engine, text.table

        def translate(folder: Path) -> dict[str, Any]:
            with open_translator(model, ranks, engine, cache=replies_folder(model, folder, ranks.index)) as translator:
                lines = translate_set(translator, rows[self.source].to_pylist(), search)
            if ranks.is_main:
                write_lines(folder / TRANSLATION_FILE, lines)
                for language, file in ((self.source, SOURCE_FILE), (self.target, REFERENCE_FILE)):
                    if language in rows.column_names:  # the way out of a round trip has no reference
                        write_lines(folder / file, rows[language].to_pylist())
            return {}

        inputs = [model.identity, text.digest, self.source, self.target, engine, asdict(search)]
        step = Step("score", f"Translating with {system}, {self.source} to {self.target}", inputs, name)
        return self.store.long_stage(step, translate).folder

    def translate(self, model: AnyModel, system: str, text: Text, name: str, search: Search = BEAM) -> list[str]:
        return lines_in(self.translation(model, system, text, name, search) / TRANSLATION_FILE)

    def bleu(self, model: AnyModel, system: str, text: Text, name: str) -> float:
        return self._points(self.translate(model, system, text, name), text.table, [BLEU])[BLEU]

    def dev_score(self, model: AnyModel, system: str) -> DevScore:
        """With beam search, on all of dev."""
        translated = [(self.translate(model, system, text, name), text.table) for name, text in self.dev_sets.items()]
        return self._dev_score(translated)

    def checker(self) -> Check:
        """A quick score for checkpoints: greedy, on part of dev, and in the precision that suits the start."""
        precision: Precision = "float32"
        if self.start:
            precision = precision_for(self.store, self.sets[DEV], self.start, self.recipe.generate)

        def check(scratch: Path, checkpoint: Model) -> DevScore:
            score = self._quick_score(checkpoint, precision, scratch)
            if self.start and GENERAL_DEV in self.sets:
                if self.start.digest not in self._quick_scores:
                    self._quick_scores[self.start.digest] = self._quick_score(self.start, precision, scratch)
                return score.within(self.recipe.train.max_general_drop, self._quick_scores[self.start.digest])
            return score

        return check

    @property
    def check_key(self) -> list[object]:
        """All that decides what a check returns."""
        if not self.dev_sets:
            return []
        limit = [self.start.identity, self.recipe.train.max_general_drop] if self.start else []
        digests = [text.digest for text in self.dev_sets.values()]
        speed = self.recipe.generate.model_dump(include={"engine", "quantize"})
        return [digests, speed, self.recipe.metric, limit if GENERAL_DEV in self.sets else []]

    def _quick_score(self, model: Model, precision: Precision, scratch: Path) -> DevScore:
        ranks, engine = self.store.ranks, self.recipe.generate.engine
        if engine == "auto" and ranks.gpu is not None:  # done before CTranslate2 would have converted and started
            engine = "transformers"
        parts = [corpus.spread(text.table, CHECKED_LINES) for text in self.dev_sets.values()]
        ranks.on_main(lambda: remove(scratch))  # the last check's conversion, or half of one
        with open_translator(model, ranks, engine, precision=precision, cache=scratch) as translator:
            translated = [(translate_set(translator, rows[self.source].to_pylist(), GREEDY), rows) for rows in parts]
        return self._dev_score(translated)

    def _dev_score(self, translated: list[tuple[list[str], pa.Table]]) -> DevScore:
        dev, *general = translated
        return DevScore(
            metric=self.recipe.metric,
            points=self._points(*dev, reported_metrics(self.recipe.metric)),
            general_bleu=self._points(*general[0], [BLEU])[BLEU] if general else None,
        )

    def _points(self, translations: list[str], rows: pa.Table, metrics: list[str]) -> dict[str, float]:
        return points(translations, corpus.references(rows, self.target), self.target, metrics)
