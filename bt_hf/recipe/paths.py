"""Finding the paths in a recipe, to make them absolute or to rewrite them."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bt_hf.recipe.schema import SCRATCH, as_named_sources
from bt_hf.recipe.sources import as_source_list


def map_sources(tree: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """A copy of a recipe's tree, whole or partial, with `change` applied to every corpus path."""

    def changed(item: Any) -> Any:
        has_path = isinstance(item, dict) and isinstance(item.get("path"), str)
        return item | {"path": change(item["path"])} if has_path else item

    def sources(given: Any) -> Any:
        # A mapping stays one, so that an override can change one of its keys.
        return changed(given) if isinstance(given, dict) else [changed(item) for item in as_source_list(given)]

    def field(key: str, given: Any) -> Any:
        given = as_named_sources(given) if key == "test" and given else given
        if key in ("monolingual", "test"):
            return {name: sources(item) for name, item in given.items()} if isinstance(given, dict) else given
        return given if (key, given) == ("dev", "none") else sources(given)

    tree = dict(tree)
    if isinstance(tree.get("data"), dict):
        tree["data"] = {key: field(key, given) for key, given in tree["data"].items()}
    for section, key in (("generate", "like"), ("study", "other_dev")):
        if isinstance(tree.get(section), dict) and key in tree[section]:
            tree[section] = tree[section] | {key: sources(tree[section][key])}
    return tree


def anchor_paths(tree: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Make every local path absolute, taking relative ones from `folder`."""

    def absolute(path: str) -> str:
        return os.path.normpath(folder / Path(path).expanduser())

    tree = map_sources(tree, lambda path: path if path == "-" or "://" in path else absolute(path))
    if isinstance(tree.get("output"), str):
        tree["output"] = absolute(tree["output"])
    models = [(tree, "forward"), (tree, "backward"), (tree.get("study"), "language_model")]
    if isinstance(tree.get("backward"), dict) and not tree["backward"].get("server"):
        models.append((tree["backward"], "model"))
    for section, key in models:
        name = section.get(key) if isinstance(section, dict) else None
        if section and isinstance(name, str) and name != SCRATCH and _is_local(name, Path(absolute(name))):
            section[key] = absolute(name)
    return tree


def _is_local(name: str, folder: Path) -> bool:
    """`models/base` could be a folder or a Hub id; as in transformers, a folder that exists wins."""
    return folder.is_dir() or name.startswith((".", "~")) or (name.count("/") > 1 and "@" not in name)
