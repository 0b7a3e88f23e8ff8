"""Everything that can be refused in the first seconds: files, revisions and models."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bt_hf import corpus, remote
from bt_hf.decoding.prompting import PromptedModel
from bt_hf.decoding.resolving import resolve_translator
from bt_hf.errors import BtHfError, RecipeError
from bt_hf.models import Model, resolve_model
from bt_hf.pipeline.folder import OutputFolder
from bt_hf.pipeline.layout import BACKWARD_FOLDER, FORWARD_FOLDER
from bt_hf.pipeline.manifest import read_manifest
from bt_hf.pipeline.results import DEV, GENERAL_DEV
from bt_hf.pipeline.unchanged import local_files
from bt_hf.recipe import SCRATCH, GenerateSettings, Recipe, Source
from bt_hf.recipe.paths import map_sources
from bt_hf.recipe.translators import GivenModel, TranslatorSettings
from bt_hf.synthesis.dataset import find_config
from bt_hf.synthesis.search import search_of

log = logging.getLogger(__name__)

Models = dict[str, Model | PromptedModel]  # by role: `forward` and `backward`


def checked(recipe: Recipe, folder: OutputFolder, for_study: bool = False) -> Recipe:
    """The recipe with a commit for each Hub dataset, once all its corpora have passed their checks."""
    recipe = pinned(recipe, folder)
    folder.ranks.on_main(lambda: _check_corpora(recipe, folder, for_study))
    return recipe


def pinned(recipe: Recipe, folder: OutputFolder) -> Recipe:
    return Recipe.model_validate(map_sources(recipe.model_dump(), lambda path: pinned_path(path, folder)))


def pinned_path(path: str, folder: OutputFolder) -> str:
    return folder.pin(path, "dataset") if path.startswith(remote.DATASET_SCHEME) else path


def held_out_sources(recipe: Recipe) -> dict[str, list[Source]]:
    data = recipe.data
    if taken := {DEV, GENERAL_DEV} & set(data.test):
        raise RecipeError(f"`data.test.{taken.pop()}`: that name is taken. Give the test set another.")
    named = {DEV: [] if data.dev == "none" else data.dev, GENERAL_DEV: data.general_dev} | data.test
    return {name: sources for name, sources in named.items() if sources}


def check_sources(sources: Sequence[Source], languages: Sequence[str], folder: OutputFolder) -> None:
    """Hub datasets are passed over once the folder holds cleaned text, so that a resumed run needs no network."""
    resumed = any(folder.store.root.glob("keep-*"))
    if due := [source for source in sources if not (resumed and source.path.startswith(remote.DATASET_SCHEME))]:
        corpus.check(due, languages)
    _refuse_if_replaced(local_files(sources, languages), folder)


def starting_models(recipe: Recipe, folder: OutputFolder) -> Models:
    """A `scratch` model, or a backward model that is not needed, is left out."""
    models: Models = {}
    if recipe.forward != SCRATCH:
        with blamed_on("forward"):
            _refuse_own_model(recipe.forward, folder)
            known = folder.manifest.pins.get("model", {})
            direction = recipe.source, recipe.target, recipe.forward_prefix
            models["forward"] = resolve_model(recipe.forward, *direction, folder.pin, known, recipe.new_languages)
    if recipe.needs_backward and recipe.backward != SCRATCH:
        with blamed_on("backward"):
            direction = recipe.target, recipe.source, recipe.backward_prefix
            options: dict[str, Any] = {"new_languages": recipe.new_languages}
            models["backward"] = backward_model(recipe.backward, *direction, recipe.generate, folder, **options)
        if recipe.is_dual and not is_dual(recipe, models):
            log.info("A language model is not trained, so there is one round, without the %s text.", recipe.source)
    return models


def backward_model(
    given: GivenModel | None,
    source: str,
    target: str,
    prefix: str | None,
    settings: GenerateSettings,
    folder: OutputFolder,
    **options: Any,
) -> Model | PromptedModel:
    _refuse_own_model(given, folder)
    known = folder.manifest.pins.get("model", {})
    model = resolve_translator(given, source, target, prefix, folder.pin, known, **options)
    search_of(settings, model)
    return model


def with_pinned_models(recipe: Recipe, models: Models) -> Recipe:
    def named(role: str, name: str) -> str | TranslatorSettings:
        given = getattr(recipe, role)
        return given.model_copy(update={"model": name}) if isinstance(given, TranslatorSettings) else name

    return recipe.model_copy(update={role: named(role, model.name) for role, model in models.items()})


def is_dual(recipe: Recipe, models: Models) -> bool:
    """Whether both models are trained."""
    return recipe.is_dual and not isinstance(models.get("backward"), PromptedModel)


@contextmanager
def blamed_on(setting: str) -> Iterator[None]:
    try:
        yield
    except BtHfError as error:
        raise type(error)(f"`{setting}`: {error}") from error


def _check_corpora(recipe: Recipe, folder: OutputFolder, for_study: bool) -> None:
    for setting, sources, languages in _corpora(recipe, folder, for_study):
        if any(source.path == "-" for source in sources):
            raise RecipeError(f"`{setting}`: a run must be able to read its text again, so it cannot take stdin.")
        with blamed_on(setting):
            check_sources(sources, languages, folder)


def _corpora(recipe: Recipe, folder: OutputFolder, for_study: bool) -> Iterator[tuple[str, list[Source], list[str]]]:
    pair = [recipe.source, recipe.target]
    for name, sources in held_out_sources(recipe).items():
        yield {DEV: "data.dev", GENERAL_DEV: "data.general_dev"}.get(name, f"data.test.{name}"), sources, pair
    yield "data.bitext", recipe.data.bitext, pair
    for language in pair:
        yield f"data.monolingual.{language}", recipe.monolingual(language), [language]
    yield "generate.like", recipe.generate.like, [recipe.target]
    if for_study:
        yield "study.other_dev", recipe.study.other_dev, pair
    foreign = []
    with blamed_on("data.synthetic"):
        for source in recipe.data.synthetic:
            if config := find_config(source, *pair):
                _refuse_if_replaced(config.files, folder)
            else:
                foreign.append(source)
    yield "data.synthetic", foreign, pair


def _refuse_if_replaced(files: Iterable[Path], folder: OutputFolder) -> None:
    """The user's own files in the output folder are safe. Those that hold our results are not."""
    results = {(folder.path / name).resolve() for name in read_manifest(folder.path).written}
    for file in files:
        if file.resolve() in results:
            raise RecipeError(f"this run would replace {file}, which it reads. Choose another `output`.")


def _refuse_own_model(given: GivenModel | None, folder: OutputFolder) -> None:
    ours = [(folder.path / name / "config.json").resolve() for name in (FORWARD_FOLDER, BACKWARD_FOLDER)]
    if isinstance(given, str) and Path(given, "config.json").resolve() in ours:
        raise RecipeError(f"this run would replace {given}, which it starts from. Choose another `output`.")
