"""Putting what a run made where the user looks for it. Each file and folder appears whole or not at all."""

import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from bt_hf.api.reporting import REPORT_FILE
from bt_hf.corpus import open_arrow
from bt_hf.errors import RecipeError
from bt_hf.files import derived_seed, remove, write_text, written_aside
from bt_hf.hub import cards
from bt_hf.models import FILLER, Model
from bt_hf.pipeline.folder import study_folder
from bt_hf.pipeline.inputs import BACKWARD_FOLDER, CORPUS_FOLDER, FORWARD_FOLDER
from bt_hf.pipeline.results import RECIPE_FILE, RESULTS_FILE, DirectionRecord, Generated, Results
from bt_hf.pipeline.studies.results import WINNER_FILE, StudyResults
from bt_hf.recipe import Recipe, load_recipe, to_yaml
from bt_hf.recipe.paths import map_sources
from bt_hf.synthesis.dataset import Mark, write_config
from bt_hf.synthesis.noise import noised_text, tagged_text

log = logging.getLogger(__name__)


def write_recipe(recipe: Recipe, folder: Path) -> None:
    """Write the resolved recipe, and name the settings that differ from the folder's last launch."""
    tree, file = recipe.model_dump(mode="json") | {"output": "."}, folder / RECIPE_FILE
    with suppress(RecipeError):
        before = dict(_flattened(load_recipe(file).model_dump(mode="json", exclude={"output"})))
        if changed := [key for key, value in _flattened(tree) if key != "output" and before.get(key) != value]:
            log.info("Changed since the last launch: %s. What depends on that is done again.", ", ".join(changed))
    write_text(file, to_yaml(tree))


def deliver_run(results: Results, recipe: Recipe, folder: Path) -> None:
    from bt_hf.report.page import render  # imports matplotlib

    _deliver_model(results.forward, results, recipe, folder, FORWARD_FOLDER)
    if recipe.is_dual and results.backward:
        _deliver_model(results.backward, results, recipe, folder, BACKWARD_FOLDER)
    else:
        remove(folder / BACKWARD_FOLDER)
    if results.corpora:
        with written_aside(folder / CORPUS_FOLDER) as aside:
            for record in results.corpora:
                write_config(open_arrow(folder / record.pairs), record.source, record.target, aside / record.config)
            write_text(aside / "README.md", cards.corpus_card(results, recipe))
    else:
        remove(folder / CORPUS_FOLDER)
    write_text(folder / RESULTS_FILE, results.model_dump_json(indent=2) + "\n")
    write_text(folder / REPORT_FILE, render(results, folder))


def deliver_study(results: StudyResults, winner: Recipe, output: Path) -> None:
    """The winner's recipe keeps the study's output folder, so running it finds all its work done."""
    from bt_hf.report.study import render_study  # imports matplotlib

    folder = study_folder(output, results.study)

    def relative(path: str) -> str:
        return os.path.relpath(path, folder) if Path(path).is_relative_to(output) else path

    tree = winner.model_dump(mode="json", exclude_defaults=True, exclude={"study"})
    tree |= {"output": "../..", "generate": {"method": winner.generate.method} | tree.get("generate", {})}
    write_text(folder / WINNER_FILE, f"# Best on dev: {results.winner}\n{to_yaml(map_sources(tree, relative))}")
    write_text(folder / RESULTS_FILE, results.model_dump_json(indent=2) + "\n")
    write_text(folder / REPORT_FILE, render_study(results, output))


def deliver_corpus(results: Generated, backward: Model | None, folder: Path) -> None:
    """The output folder of `generate` is itself the dataset."""
    (record,) = results.corpora
    for earlier in folder.glob("*-round1/train-00000.parquet"):
        remove(earlier.parent)
    with written_aside(folder / record.config) as aside:
        write_config(open_arrow(folder / record.pairs), record.source, record.target, aside, _mark(results, backward))
    write_text(folder / "README.md", cards.corpus_card(results, None))
    write_text(folder / RESULTS_FILE, results.model_dump_json(indent=2) + "\n")


def _deliver_model(direction: DirectionRecord, results: Results, recipe: Recipe, folder: Path, name: str) -> None:
    from bt_hf.models.network import load_network, save_network  # imports torch, which `generate` does without

    with written_aside(folder / name) as aside:
        # Saved afresh even if it is the starting model, so that it too comes set up for our direction and beam.
        model = Model.open(name, folder / direction.model, direction.source, direction.target, direction.start.prefix)
        save_network(load_network(model), model, aside)
        write_text(aside / "README.md", cards.model_card(direction, results, recipe))


def _mark(results: Generated, backward: Model | None) -> Mark | None:
    """How to write a source as our own training would see it, if that is not the clean source."""
    settings, language, seed = results.generate, results.corpora[0].source, derived_seed(results.seed, 1)
    if not backward:
        return lambda text, row_id: FILLER

    def mark(text: str, row_id: int) -> str:
        text = noised_text(text, backward.tokenizer, language, seed, row_id) if settings.adds_noise else text
        return tagged_text(text) if settings.adds_tag else text

    return mark if settings.adds_noise or settings.adds_tag else None


def _flattened(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
