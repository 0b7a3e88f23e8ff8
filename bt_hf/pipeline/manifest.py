"""What an output folder says about itself. It is written twice, so that it survives the loss of either copy."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from bt_hf.errors import RunError
from bt_hf.files import read_json, write_json
from bt_hf.pipeline.layout import FORMAT, MANIFEST, RESULTS_FILE, STAGES

Command = Literal["run", "generate"]


class Manifest(BaseModel):
    format: int = FORMAT
    command: Command
    finished: bool = False  # whether the latest launch was
    has_results: bool = False  # of that launch or an earlier one
    studies: dict[str, bool] = {}  # whether each is finished
    pins: dict[str, dict[str, str]] = {}  # the commit of each Hub name, by kind
    written: dict[str, str] = {}  # the hash of each file that holds a result; no other is ever deleted
    has_old_stages: bool = False  # from before a migration, and no use to a launch

    def save(self, folder: Path) -> None:
        for file in copies_in(folder):
            write_json(file, self.model_dump())


def copies_in(folder: Path) -> list[Path]:
    return [folder / MANIFEST, folder / STAGES / MANIFEST]


def find_manifest(folder: Path) -> Manifest | None:
    """The first whole copy. A folder of format 1 has one only in `stages/`, and without that its results serve."""
    for file in [*copies_in(folder), folder / RESULTS_FILE]:
        tree = _tree_in(file)
        if isinstance(version := tree.get("format"), int) and version > FORMAT and tree.keys() & {"command", "corpora"}:
            raise RunError(f"{folder} has format {version}, from a newer bt_hf. Upgrade bt_hf to open it.")
        if {"corpora", "cleaning", "timings"} <= tree.keys():
            command: Command = "run" if "forward" in tree else "generate"
            return Manifest(format=tree["format"], command=command, finished=True, has_results=True)
        try:
            manifest = Manifest.model_validate(tree)
        except ValidationError:
            continue
        if manifest.format == 1:  # a later launch had begun to overwrite the results
            manifest.has_results = manifest.finished
        return manifest
    return None


def read_manifest(folder: Path) -> Manifest:
    if manifest := find_manifest(folder):
        return manifest
    if any(file.exists() for file in copies_in(folder)):
        raise RunError(f"{folder / MANIFEST} is damaged. Run the folder's command again to restore it.")
    raise RunError(f"{folder} is not the output folder of `bt-hf run`, `bt-hf study` or `bt-hf generate`.")


def _tree_in(file: Path) -> dict[str, Any]:
    try:
        tree = read_json(file)
    except FileNotFoundError, NotADirectoryError, ValueError:
        return {}
    return tree if isinstance(tree, dict) else {}
