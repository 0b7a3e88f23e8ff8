"""What a card may repeat of a recipe: settings and Hub names, but nothing about the user or their disk."""

import getpass
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from bt_hf import remote
from bt_hf.pipeline.results import DEV, GENERAL_DEV
from bt_hf.recipe import SCRATCH, GenerateSettings, Recipe, Source
from bt_hf.recipe.paths import map_sources

LOCAL_CORPUS, LOCAL_MODEL = "path/to/corpus", "path/to/model"
_SOME_SERVER = "http://SERVER/v1"
ROOTED_PATH = re.compile(r"(?<![\w</:])(~\w*|\.\.?)?/[\w.]|\b[A-Za-z]:[\\/]\w|\\\\\w|file://")

_PINNED = re.compile(rf"({remote.DATASET_SCHEME})?\w[\w.-]*(/[\w.-]+)?@{remote.COMMIT.pattern}")
# Any other text among the Trainer's arguments may be a path, a token, or the name of a person or project.
_HARMLESS_ARGUMENTS = ("optim", "optim_args", "lr_scheduler_type", "lr_scheduler_kwargs")


def on_hub(name: str) -> tuple[str, str] | None:
    """The repository and commit. Every Hub name in a run is pinned, which tells it from a relative path."""
    repo, commit = remote.split_revision(name)
    return (repo, commit) if commit and _PINNED.fullmatch(name) else None


def hub_datasets(sources: list[Source]) -> list[str]:
    return list(dict.fromkeys(found[0] for source in sources if (found := on_hub(source.path))))


def is_personal(text: str) -> bool:
    """Whether the text holds a path or the user's name."""
    users = set()
    with suppress(KeyError, OSError, RuntimeError):  # a container's user may have no name or home
        users.add(getpass.getuser())
        users.add(Path.home().name)
    named = any(re.search(rf"(?<![a-z]){re.escape(user)}(?![a-z])", text, re.IGNORECASE) for user in users if user)
    return named or bool(ROOTED_PATH.search(text))


def served_name(name: str) -> str | None:
    """A server's name for its model, unless that is the path that it was loaded from."""
    return None if is_personal(name) or name.count("/") > 1 else name


def public_set_names(tests: Iterable[str]) -> dict[str, str]:
    """Each test set's name on a card."""
    names: dict[str, str] = {}
    for number, name in enumerate(tests, 1):
        shown = " ".join(name.split())
        hidden = is_personal(name) or re.search(r"[/\\]", name) or not shown or not shown.isprintable()
        shown = f"test set {number}" if hidden else shown
        while shown in (DEV, GENERAL_DEV, *names.values()):
            shown += "'"
        names[name] = shown
    return names


def public_recipe(recipe: Recipe) -> dict[str, Any]:
    """The settings that differ from their defaults."""
    tree = recipe.model_dump(mode="json", exclude_defaults=True, exclude={"publish", "study"})
    tree["output"] = "run"
    for role in ("forward", "backward"):
        if role in tree:
            tree[role] = _public_model(tree[role])
        if is_personal(tree.get(f"{role}_prefix", "")):
            del tree[f"{role}_prefix"]
    if recipe.data.test:
        tree["data"]["test"] = {
            shown: tree["data"]["test"][name] for name, shown in public_set_names(recipe.data.test).items()
        }
    if recipe.train.arguments:
        tree["train"]["arguments"] = {
            key: value
            for key, value in tree["train"]["arguments"].items()
            if isinstance(value, int | float) or (key in _HARMLESS_ARGUMENTS and not is_personal(str(value)))
        }
    return _without_local_sources(tree | public_generation(recipe.generate))


def public_generation(settings: GenerateSettings) -> dict[str, Any]:
    changed = settings.model_dump(mode="json", exclude_defaults=True)
    return _without_local_sources({"generate": {"method": settings.method} | changed})


def _public_model(given: Any) -> Any:
    if isinstance(given, str):
        return given if given == SCRATCH or on_hub(given) else LOCAL_MODEL
    shown = {key: value for key, value in given.items() if key != "prompt" or not is_personal(value)}
    if "server" in given:
        return shown | {"model": served_name(given["model"]) or LOCAL_MODEL, "server": _SOME_SERVER}
    return shown | {"model": _public_model(given["model"])}


def _without_local_sources(tree: dict[str, Any]) -> dict[str, Any]:
    return _tidied(map_sources(tree, lambda path: path if on_hub(path) else LOCAL_CORPUS))


def _tidied(node: Any) -> Any:
    """The names of a local file's sheets and columns go with its path. A lone path is written as a user would."""
    if isinstance(node, list):
        items = [_tidied(item) for item in node]
        return items[0] if len(items) == 1 else items
    if not isinstance(node, dict):
        return node
    if node.get("path") == LOCAL_CORPUS:
        node = {key: node[key] for key in ("path", "weight", "check_language") if key in node}
    return node["path"] if list(node) == ["path"] else {key: _tidied(value) for key, value in node.items()}
