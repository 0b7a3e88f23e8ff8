"""Everything that can be refused in the first seconds: files, revisions and models."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bt_hf import corpus, remote
from bt_hf.errors import BtHfError, RecipeError
from bt_hf.models import Model
from bt_hf.pipeline.folder import OutputFolder
from bt_hf.pipeline.results import DEV, GENERAL_DEV, ModelRecord
from bt_hf.pipeline.store import UNFINISHED
from bt_hf.recipe import SCRATCH, Recipe, Source
from bt_hf.recipe.paths import map_sources

# Replaced by every run, so none of its inputs may lie there.
FORWARD_FOLDER, BACKWARD_FOLDER, CORPUS_FOLDER = "model", "backward-model", "synthetic"


def pinned(recipe: Recipe, folder: OutputFolder) -> Recipe:
    """The recipe with a commit for each Hub dataset."""
    tree = map_sources(recipe.model_dump(), lambda path: pinned_path(path, folder))
    return Recipe.model_validate(tree)


def pinned_path(path: str, folder: OutputFolder) -> str:
    return folder.pin(path, "dataset") if path.startswith(remote.DATASET_SCHEME) else path


def held_out_sources(recipe: Recipe) -> dict[str, list[Source]]:
    data = recipe.data
    if taken := {DEV, GENERAL_DEV} & set(data.test):
        raise RecipeError(f"`data.test.{taken.pop()}`: that name is taken. Give the test set another.")
    named = {DEV: [] if data.dev == "none" else data.dev, GENERAL_DEV: data.general_dev} | data.test
    return {name: sources for name, sources in named.items() if sources}


def check_corpora(recipe: Recipe, folder: OutputFolder, for_study: bool = False) -> None:
    other_dev = "study.other_dev", recipe.study.other_dev, (recipe.source, recipe.target)
    for setting, sources, languages in [*_corpora(recipe), *[other_dev] * for_study]:
        if any(source.path == "-" for source in sources):
            raise RecipeError(f"`{setting}`: a run must be able to read its text again, so it cannot take stdin.")
        with blamed_on(setting):
            check_sources(sources, languages, folder)
    for source in recipe.data.synthetic:
        from bt_hf.synthesis.dataset import find_config  # imports `datasets`

        with blamed_on("data.synthetic"):
            _refuse_if_replaced(source.path, recipe)
            find_config(source, recipe.source, recipe.target)


def check_sources(sources: Sequence[Source], languages: Sequence[str], folder: OutputFolder) -> None:
    """Hub datasets are passed over once the folder holds cleaned text, so that a resumed run needs no network."""
    resumed = any(stage.suffix != UNFINISHED for stage in folder.store.root.glob("clean-*"))
    if due := [source for source in sources if not (resumed and source.path.startswith(remote.DATASET_SCHEME))]:
        corpus.check(due, languages)


def starting_models(recipe: Recipe, folder: OutputFolder) -> dict[str, Model]:
    """The pretrained models by role. A `scratch` model, or a backward model that is not needed, is left out."""
    roles = {"forward": (recipe.forward, recipe.source, recipe.target, recipe.forward_prefix)}
    if recipe.needs_backward:
        roles["backward"] = recipe.backward, recipe.target, recipe.source, recipe.backward_prefix
    models = {}
    for role, (name, source, target, prefix) in roles.items():
        if name != SCRATCH:
            with blamed_on(role):
                _refuse_if_replaced(name or "", recipe)
                models[role] = folder.model(name, source, target, prefix)
    return models


def model_record(model: Model) -> ModelRecord:
    return ModelRecord(name=model.name, folder=str(model.folder), prefix=model.tokenizer.prefix)


@contextmanager
def blamed_on(setting: str) -> Iterator[None]:
    try:
        yield
    except BtHfError as error:
        raise type(error)(f"`{setting}`: {error}") from error


def _corpora(recipe: Recipe) -> Iterator[tuple[str, Sequence[Source], Sequence[str]]]:
    pair = recipe.source, recipe.target
    for name, sources in held_out_sources(recipe).items():
        yield {DEV: "data.dev", GENERAL_DEV: "data.general_dev"}.get(name, f"data.test.{name}"), sources, pair
    yield "data.bitext", recipe.data.bitext, pair
    for language in pair:
        yield f"data.monolingual.{language}", recipe.monolingual(language), [language]
    yield "generate.like", recipe.generate.like, [recipe.target]


def _refuse_if_replaced(path: str, recipe: Recipe) -> None:
    output = recipe.output.resolve()
    replaced = [output / name for name in (FORWARD_FOLDER, BACKWARD_FOLDER, CORPUS_FOLDER)]
    if path and (Path(path).resolve() == output or any(map(Path(path).resolve().is_relative_to, replaced))):
        raise RecipeError(f"this run would replace {path}, which it starts from. Choose another `output`.")
