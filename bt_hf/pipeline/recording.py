"""From what a run did to its records. The test sets are first translated here."""

from pathlib import Path

from bt_hf import corpus
from bt_hf.corpus.shards import Text
from bt_hf.decoding.decoder import GREEDY
from bt_hf.evaluation.comparison import compare, points
from bt_hf.evaluation.scores import BLEU, Scores, reported_metrics
from bt_hf.files import lines_in
from bt_hf.models import Model
from bt_hf.pipeline.direction import Direction
from bt_hf.pipeline.evaluator import Evaluator
from bt_hf.pipeline.layout import REFERENCE_FILE, SOURCE_FILE, TRANSLATION_FILE
from bt_hf.pipeline.origins import model_record
from bt_hf.pipeline.replay import Replay
from bt_hf.pipeline.results import (
    CONTROL,
    START,
    DirectionRecord,
    Drift,
    SetRecord,
)


def direction_record(direction: Direction, replay: Replay | None) -> DirectionRecord:
    """A backward model that was not trained is scored on dev alone."""
    evaluator, start = direction.evaluator, direction.models[START]
    store, is_trained = evaluator.store, len(direction.models) > 1
    systems = sorted(direction.models, key=lambda system: (system != START, system != CONTROL))
    sets = evaluator.sets if is_trained else evaluator.dev_sets
    folders = {
        name: {system: evaluator.translation(direction.models[system], system, text, name) for system in systems}
        for name, text in sets.items()
    }
    own_start = model_record(start)
    return DirectionRecord(
        source=direction.source,
        target=direction.target,
        # A model that learnt a language is credited to the one that it was, and has a prefix of its own.
        start=model_record(direction.given or start).model_copy(update={"prefix": own_start.prefix}),
        new_languages=direction.given.lacks if isinstance(direction.given, Model) else [],
        metric=evaluator.recipe.metric,
        evidence=direction.evidence,
        memorised=direction.memorised,
        chosen=direction.chosen,
        models={START: own_start.folder}
        | {system: store.relative(direction.trainable(system).folder) for system in direction.trainings},
        trainings=direction.trainings,
        sets={name: _set_record(evaluator, name, folders[name][START]) for name in sets},
        scores={name: _scores(evaluator, name, by_system, is_trained) for name, by_system in folders.items()},
        translations={
            name: {system: store.relative(folder / TRANSLATION_FILE) for system, folder in by_system.items()}
            for name, by_system in folders.items()
        },
        drift=_drift(direction, replay.probe()) if replay and direction.chosen != START else None,
    )


def _set_record(evaluator: Evaluator, name: str, folder: Path) -> SetRecord:
    rows, relative = evaluator.sets[name].table, evaluator.store.relative
    dev = corpus.HeldOut(text.table for text in evaluator.dev_sets.values() if name not in evaluator.dev_sets)
    return SetRecord(
        lines=len(rows),
        source=relative(folder / SOURCE_FILE),
        reference=relative(folder / REFERENCE_FILE),
        also_in_dev=int(dev.overlaps(rows).sum()),
    )


def _scores(evaluator: Evaluator, name: str, folders: dict[str, Path], is_trained: bool) -> dict[str, Scores]:
    rows, target = evaluator.sets[name].table, evaluator.target
    translations = {system: lines_in(folder / TRANSLATION_FILE) for system, folder in folders.items()}
    metrics = reported_metrics(evaluator.recipe.metric)
    return compare(translations, corpus.references(rows, target), target, [START, CONTROL], metrics)


def _drift(direction: Direction, probe: Text) -> Drift:
    before, after = (
        direction.evaluator.translate(direction.models[system], system, probe, "drift probe", GREEDY)
        for system in (START, direction.chosen)
    )
    return Drift(lines=len(probe), bleu=points(after, [before], direction.target, [BLEU])[BLEU])
