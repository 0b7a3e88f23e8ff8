"""What a run folder holds, whether it is finished, running or stopped."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from bt_hf.files import read_json, read_record, size_of
from bt_hf.pipeline.folder import is_live, load_results, read_results
from bt_hf.pipeline.layout import HISTORY, RECIPE_FILE, RECORD, STAGE_FOLDERS, STAGES, WORK, output_of, study_folder
from bt_hf.pipeline.manifest import read_manifest
from bt_hf.pipeline.results import Generated
from bt_hf.pipeline.studies.results import StudyResults
from bt_hf.pipeline.usage import results_in, shards_named_in, stages_in_use, unused_files


@dataclass(frozen=True)
class StageStatus:
    title: str
    folder: Path
    seconds: float | None  # None until it is finished
    progress: str
    size: int  # in bytes, with the shards that it made
    in_use: bool  # by the results, or by a launch that has not finished


@dataclass(frozen=True)
class Status:
    state: Literal["finished", "running", "stopped"]
    stages: list[StageStatus]
    results: Generated | None  # of the last launch that finished
    studies: dict[str, StudyResults | None]  # None until it is finished
    size: int  # of the whole folder, in bytes
    unused_size: int  # what `prune` would delete


def status(run: str | os.PathLike[str]) -> Status:
    """The state of the output folder of `run`, `study` or `generate`."""
    folder = output_of(Path(run))
    manifest = read_manifest(folder)
    studies = {
        name: read_results(StudyResults, study_folder(folder, name)) if done else None
        for name, done in manifest.studies.items()
    }
    all_done = (manifest.finished or holds_only_studies(folder)) and all(studies.values())
    used, stages = stages_in_use(folder), {}
    for stage in (folder / STAGES).glob(STAGE_FOLDERS):
        with suppress(FileNotFoundError):  # a live run deletes files as we look
            record = _record_of(stage)
            title = ": ".join(filter(None, [record.get("variant"), record["title"]]))
            size = size_of(stage) + sum(map(size_of, shards_named_in([stage / RECORD, *results_in(stage)])))
            in_use = used is None or stage.name in used
            found = StageStatus(title, stage, record.get("seconds"), _progress(stage, record), size, in_use)
            stages[record["begun"], stage] = found
    return Status(
        state="running" if is_live(folder) else "finished" if all_done else "stopped",
        stages=[stages[key] for key in sorted(stages)],
        results=load_results(folder) if manifest.has_results else None,
        studies=studies,
        size=size_of(folder),
        unused_size=sum(map(size_of, unused_files(folder, used))) if used is not None else 0,
    )


def holds_only_studies(folder: Path) -> bool:
    return bool(read_manifest(folder).studies) and not (folder / RECIPE_FILE).exists()


def _record_of(stage: Path) -> dict[str, Any]:
    """Without a look at its checksum, which records of format 1 lack."""
    with suppress(ValueError, FileNotFoundError):
        if isinstance(record := read_json(stage / RECORD), dict) and {"title", "begun"} <= record.keys():
            return record
    return {"title": "A stage whose record is damaged", "begun": stage.stat().st_mtime}


def _progress(stage: Path, record: dict[str, Any]) -> str:
    if "seconds" in record:
        return "done"
    if wanted := record.get("wanted"):
        return f"{len({file.stem for file in results_in(stage)}.intersection(wanted))} of {len(wanted)} shards"
    if history := read_record(stage / WORK / HISTORY):
        return f"saved at step {history['checks'][-1]['step']}"
    return "begun"
