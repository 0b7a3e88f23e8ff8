"""Which stages and shards are in use: by the folder's results, or by a launch that has not finished."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bt_hf.files import read_record, remove, write_record
from bt_hf.pipeline.layout import RECIPE_FILE, RECORD, RESULTS_FILE, SHARDS, STAGE_FOLDERS, STAGES, STUDIES, WINNER_FILE

_FOLDER = "usage"
_STAGE_NAME = re.compile(r"[a-z]+-[0-9a-f]{16}")

Used = dict[str, set[str]]  # by stage, the shards whose results are used


@dataclass
class Usage:
    """The list that a launch keeps. It replaces that of the earlier results only when the launch has finished."""

    root: Path
    owner: str = "run"  # or a study's name

    def __post_init__(self) -> None:
        self._used: Used = {}

    def add(self, stage: str, shards: Iterable[str] = ()) -> None:
        self._used.setdefault(stage, set()).update(shards)
        self._write(f"{self.owner}.unfinished")

    def finish(self) -> None:
        self._write(self.owner)
        remove(self.root / _FOLDER / f"{self.owner}.unfinished.json")

    def _write(self, name: str) -> None:
        write_record(self.root / _FOLDER / f"{name}.json", {stage: sorted(used) for stage, used in self._used.items()})


def stages_in_use(output: Path) -> Used | None:
    """None if a list is damaged, so that nothing is known to be unused."""
    used: Used = {}
    for file in (output / STAGES / _FOLDER).glob("[!.]*.json"):
        if (record := read_record(file)) is None:
            if file.exists():
                return None
            continue
        for stage, shards in record.items():
            used.setdefault(stage, set()).update(shards)
    # A recipe may take a stage's file as an input, and results of format 1 have no list.
    for folder in (output, *(output / STUDIES).glob("*")):
        for file in (folder / RESULTS_FILE, folder / RECIPE_FILE, folder / WINNER_FILE):
            if file.is_file():
                for stage in _STAGE_NAME.findall(file.read_text(encoding="utf-8", errors="replace")):
                    used.setdefault(stage, set())
    return used


def unused_files(output: Path, used: Used) -> list[Path]:
    """The stages that are not in use, the results of shards that a text no longer has, and what only they made."""
    unused, records = [], []
    for stage in (output / STAGES).glob(STAGE_FOLDERS):
        if stage.name not in used:
            unused.append(stage)
            continue
        records.append(stage / RECORD)
        for result in results_in(stage):
            (records if result.stem in used[stage.name] else unused).append(result)
    return unused + sorted(set((output / STAGES / SHARDS).glob("*")) - shards_named_in(records))


def shards_named_in(records: Iterable[Path]) -> set[Path]:
    return {
        file.parent.parent / SHARDS / f"{entry['digest']}.arrow"
        for file in records
        for entry in (read_record(file) or {}).get("shards", [])
    }


def results_in(stage: Path) -> list[Path]:
    """The records of a mapped stage's shards."""
    return list(stage.glob("[0-9a-f]" * 32 + ".json"))
