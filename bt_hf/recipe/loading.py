"""Reading a recipe and its `key=value` overrides, and writing one back."""

import io
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML, SafeConstructor, YAMLError

from bt_hf.errors import RecipeError
from bt_hf.recipe.paths import anchor_paths
from bt_hf.recipe.schema import Recipe
from bt_hf.recipe.settings import GROUPED_NUMBER, GroupedNumber, Settings

MAX_RECIPE_BYTES = 1 << 20
# Values that YAML would misread: a prefix ends in ": ", and `>>por<<` starts a block.
_VERBATIM_KEYS = {"forward_prefix", "backward_prefix", "backward.prompt", "output"}


def load_recipe(path: str | os.PathLike[str], overrides: Iterable[str] = ()) -> Recipe:
    """Paths in the file are relative to it; paths in overrides are relative to the working folder."""
    file = Path(path)
    tree = anchor_paths(_read_tree(file), file.absolute().parent)
    changes = parse_overrides(overrides)
    if isinstance(train := changes.get("train"), dict) and (train.get("max_steps") or train.get("epochs")):
        changes["train"] = {"max_steps": None, "epochs": None} | train  # either one replaces the recipe's length
    return validate(Recipe, _merge(tree, changes), origin=str(file))


def changed(recipe: Recipe, **changes: Any) -> Recipe:
    """A checked copy. A mapping changes those keys of its section, and None restores a default."""
    tree = recipe.model_dump()
    for key, change in changes.items():
        tree[key] = tree[key] | change if isinstance(change, dict) else change
    return validate(Recipe, tree, "the recipe")


def parse_overrides(overrides: Iterable[str]) -> dict[str, Any]:
    """`train.max_steps=100` and its like, as a nested mapping."""
    tree: dict[str, Any] = {}
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals or not key or key.startswith("-"):
            raise RecipeError(
                f"`{override}` is not a `key=value` override, such as `train.max_steps=100`. "
                "A launcher's own flags go before the script's name."
            )
        value = text if key in _VERBATIM_KEYS else _parse_yaml(text, f"the override `{override}`")
        for part in reversed(key.split(".")):
            value = {part: value}
        tree = _merge(tree, value)
    return anchor_paths(tree, Path.cwd())


def validate[SettingsT: Settings](schema: type[SettingsT], tree: Mapping[str, Any], origin: str) -> SettingsT:
    """Check settings, and list every problem by its dotted key."""
    try:
        return schema.model_validate(tree)
    except ValidationError as error:
        problems = [
            (".".join(str(part) for part in problem["loc"] if "[" not in str(part)), problem)
            for problem in error.errors()
            if not any(str(part).startswith("literal[") for part in problem["loc"])
        ]
        lines = [f"{origin}: {f'`{key}`: ' if key else ''}{_explain(problem)}" for key, problem in problems]
        raise RecipeError("\n".join(lines)) from None


def to_yaml(tree: Mapping[str, Any]) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = False
    yaml.width = 4096
    yaml.representer.sort_base_mapping_type_on_output = False
    text = io.StringIO()
    yaml.dump(dict(tree), text)
    return text.getvalue()


def _explain(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    if problem["type"] == "missing":
        return "this setting is required."
    if problem["loc"] == ("data", "monolingual"):
        return "name the language of the text, as in `monolingual: {de: mono.de}`."
    return f"{problem['msg']}, not {problem['input']!r}."


def _read_tree(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_RECIPE_BYTES + 1)
    except OSError as error:
        raise RecipeError(f"Cannot read the recipe {file}: {error.strerror}.") from None
    tree = _parse_yaml(content, str(file)) if len(content) <= MAX_RECIPE_BYTES else None
    if not isinstance(tree, dict):
        raise RecipeError(f"{file} is not a recipe: expected up to 1 MB of YAML keys such as `source: en`.")
    return tree


class _Constructor(SafeConstructor):
    def construct_yaml_float(self, node: Any) -> float:
        number = super().construct_yaml_float(node)
        return GroupedNumber(number) if GROUPED_NUMBER.fullmatch(node.value) else number


_Constructor.add_constructor("tag:yaml.org,2002:float", _Constructor.construct_yaml_float)


def _parse_yaml(text: str | bytes, origin: str) -> Any:
    try:
        yaml = YAML(typ="safe", pure=True)  # YAML 1.2, in which `no` is Norwegian
        yaml.Constructor = _Constructor
        return yaml.load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}," if mark else ""
        raise RecipeError(f"{origin}{where} is not valid YAML: {getattr(error, 'problem', error)}") from None


def _merge(base: Any, change: Any) -> Any:
    if isinstance(base, list) and len(base) == 1 and isinstance(change, dict):
        base = base[0]  # a lone source, of which one key changes
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    return base | {key: _merge(base.get(key), value) for key, value in change.items()}
