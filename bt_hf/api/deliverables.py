"""The files that a run, a study and `generate` leave for the user."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from bt_hf.corpus.shards import Text
from bt_hf.decoding.prompting import PromptedModel
from bt_hf.errors import BtHfError
from bt_hf.files import derived_seed, write_text, written_aside
from bt_hf.hub import cards
from bt_hf.hub.credit import CARD_FILE, Credit
from bt_hf.models import FILLER, Model
from bt_hf.pipeline import layout
from bt_hf.pipeline.delivery import delivering, set_aside, with_translations_in
from bt_hf.pipeline.folder import read_results
from bt_hf.pipeline.manifest import read_manifest
from bt_hf.pipeline.results import START, DirectionRecord, Generated, Results
from bt_hf.pipeline.studies.results import StudyResults
from bt_hf.recipe import Recipe, load_recipe, to_yaml
from bt_hf.recipe.paths import map_sources
from bt_hf.synthesis.dataset import Mark, write_config
from bt_hf.synthesis.noise import noised_text, tagged_text
lazy from bt_hf.models.network import load_network, save_network  # imports torch, which `generate` does without
lazy from bt_hf.report.page import render  # imports matplotlib
lazy from bt_hf.report.study import render_study  # imports matplotlib

log = logging.getLogger(__name__)

_LAUNCHED_RECIPE = f"{layout.STAGES}/launched.yaml"


def note_launch(recipe: Recipe, output: Path) -> None:
    """Name the settings that differ from the last launch's. recipe.yaml goes on describing any results."""
    now = dict(_flattened(recipe.model_dump(mode="json", exclude={"output"})))
    with suppress(BtHfError):
        before = dict(_flattened(load_recipe(output / _LAUNCHED_RECIPE).model_dump(mode="json")))
        changed = [key for key, value in now.items() if before.get(key) != value]
        if changed:
            log.info("Changed since the last launch: %s. What depends on that is done again.", ", ".join(changed))
        if "backward.server" in changed and "backward.model" not in changed:
            log.warning("The server's address is new, but its model has the same name, so earlier answers are reused.")
    _write_recipe(recipe, output / _LAUNCHED_RECIPE)
    if not read_manifest(output).has_results:
        _write_recipe(recipe, output / layout.RECIPE_FILE)


def deliver_run(results: Results, pairs: dict[str, Text], recipe: Recipe, output: Path) -> Results:
    """Returns the results as they are stored, with the paths of the delivered translations."""
    with delivering(output) as folder:
        _write_model("forward", results, recipe, output, folder)
        if results.backward and results.backward.is_trained:
            _write_model("backward", results, recipe, output, folder)
        for record in results.corpora:
            write_config(
                pairs[record.config], record.source, record.target, folder / layout.CORPUS_FOLDER / record.config
            )
        if results.corpora:
            write_text(folder / layout.CORPUS_FOLDER / CARD_FILE, cards.corpus_card(results, recipe))
        write_text(folder / layout.REPORT_FILE, render(results, recipe, output))
        _write_recipe(recipe, folder / layout.RECIPE_FILE)
        results = with_translations_in(results, output, folder)
        write_text(folder / layout.RESULTS_FILE, results.model_dump_json(indent=2) + "\n")
    return results


def deliver_study(results: StudyResults, winner: Recipe, output: Path) -> None:
    """The winner's recipe keeps the study's output folder, so running it finds all its work done."""
    folder = layout.study_folder(output, results.study)

    def relative(path: str) -> str:
        """A part of the bitext is copied out of the stages, which may be deleted."""
        if Path(path).is_relative_to(output / layout.STAGES):
            copy = folder / "data" / Path(path).relative_to(output / layout.STAGES)
            with written_aside(copy) as aside:
                shutil.copyfile(path, aside)
            path = str(copy)
        return os.path.relpath(path, folder) if Path(path).is_relative_to(output) else path

    tree = winner.model_dump(mode="json", exclude_defaults=True, exclude={"study"})
    tree |= {"output": "../..", "generate": {"method": winner.generate.method} | tree.get("generate", {})}
    heading = (
        f"# Best on dev: {results.winner}\n"
        "# A study trains specialists. For a model that also keeps what it knew, remove `train.specialist`.\n"
    )
    file, text = folder / layout.WINNER_FILE, heading + to_yaml(map_sources(tree, relative))
    if file.exists() and file.read_bytes() != text.encode():
        set_aside(output, file.relative_to(output).as_posix())
    write_text(file, text)
    write_text(folder / layout.RESULTS_FILE, results.model_dump_json(indent=2) + "\n")
    write_text(folder / layout.REPORT_FILE, render_study(results, output))


def deliver_corpus(results: Generated, pairs: Text, backward: Model | PromptedModel | None, output: Path) -> None:
    """The output folder of `generate` is itself the dataset."""
    (record,) = results.corpora
    with delivering(output) as folder:
        write_config(pairs, record.source, record.target, folder / record.config, _mark(results, backward))
        write_text(folder / CARD_FILE, cards.corpus_card(results, None))
        write_text(folder / layout.RESULTS_FILE, results.model_dump_json(indent=2) + "\n")


def _write_recipe(recipe: Recipe, file: Path) -> None:
    write_text(file, to_yaml(recipe.model_dump(mode="json") | {"output": "."}))


def _write_model(role: str, results: Results, recipe: Recipe, output: Path, folder: Path) -> None:
    name = layout.FORWARD_FOLDER if role == "forward" else layout.BACKWARD_FOLDER
    direction: DirectionRecord = getattr(results, role)
    if direction.chosen == START:  # saved afresh, so that it too comes set up for our direction and beam
        model = Model.open(name, output / direction.model, direction.source, direction.target, direction.start.prefix)
        save_network(load_network(model), model, folder / name)
    else:
        shutil.copytree(output / direction.model, folder / name)
    credit = _credit_stated_earlier(role, direction, output / name)
    write_text(folder / name / CARD_FILE, cards.model_card(direction, results, recipe, credit=credit))


def _credit_stated_earlier(role: str, direction: DirectionRecord, model: Path) -> Credit | None:
    """The licence in the earlier card, which the user may have edited, if that model had the same start."""
    with suppress(BtHfError):
        earlier: DirectionRecord | None = getattr(read_results(Results, model.parent), role)
        if earlier and (model / CARD_FILE).is_file() and earlier.start.is_same_as(direction.start):
            return Credit.stated_in(model)
    return None


def _mark(results: Generated, backward: Model | PromptedModel | None) -> Mark | None:
    """How to write a source as our own training would see it, if that is not the clean source."""
    settings, language, seed = results.generate, results.corpora[0].source, derived_seed(results.seed, 1)
    if not backward:
        return lambda source, target: FILLER
    subwords = backward.tokenizer.target_subwords if isinstance(backward, Model) else list

    def mark(source: str, target: str) -> str:
        text = noised_text(source, target, subwords, language, seed) if settings.adds_noise else source
        return tagged_text(text) if settings.adds_tag else text

    return mark if settings.adds_noise or settings.adds_tag else None


def _flattened(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
