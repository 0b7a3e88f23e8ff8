"""Replacing a folder's results all at once, and never a file that we did not write.

The new files are first written aside and listed. From then on, whoever next opens the folder finishes moving them.
"""

import logging
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bt_hf.files import digests_under, files_under, flush_to_disk, is_intact, read_record, remove, write_record
from bt_hf.pipeline.layout import REPLACED, REPORT_FILE, RESULTS_FILE, STAGES, TRANSLATIONS
from bt_hf.pipeline.manifest import read_manifest
from bt_hf.pipeline.results import Results

log = logging.getLogger(__name__)

_ASIDE, _LIST = f"{STAGES}/delivery", f"{STAGES}/delivery.json"
_ALWAYS_OURS = (RESULTS_FILE, REPORT_FILE)
_LONGEST_NAME = 60


@contextmanager
def delivering(output: Path) -> Iterator[Path]:
    """Yield an empty folder. What is written there then takes the place of the earlier results."""
    aside = output / _ASIDE
    remove(aside)
    aside.mkdir(parents=True)
    yield aside
    flush_to_disk(aside)
    write_record(output / _LIST, {"files": digests_under(aside, files_under(aside))})
    finish_delivery(output)


def is_being_delivered(output: Path) -> bool:
    return (output / _LIST).exists()


def finish_delivery(output: Path) -> None:
    """It needs the folder's lock, and can be repeated after a kill."""
    if record := read_record(output / _LIST):
        manifest, files = read_manifest(output), record["files"]
        for name in manifest.written | files:
            file, new = output / name, output / _ASIDE / name
            if name in files and not new.exists():  # moved before a kill
                continue
            digests = filter(None, (manifest.written.get(name), files.get(name)))
            if file.exists() and name not in _ALWAYS_OURS and not any(is_intact(file, digest) for digest in digests):
                set_aside(output, name)
            if name in files:
                file.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(new, file)
            else:
                _remove_with_empty_folders(output, name)
        manifest.written, manifest.has_results = files, True
        manifest.save(output)
    remove(output / _LIST)
    remove(output / _ASIDE)


def with_translations_in(results: Results, output: Path, folder: Path) -> Results:
    """Copy each set and its translations out of the stages, and return the results with their new paths."""
    results = results.model_copy(deep=True)
    for direction in filter(None, (results.forward, results.backward)):
        taken: set[str] = set()
        for set_name, record in direction.sets.items():
            place = Path(TRANSLATIONS, f"{direction.source}-{direction.target}", _file_name(set_name, taken))

            def copied(path: str, name: str, place: Path = place) -> str:
                new = place / f"{name.replace(' ', '-')}.txt"
                if (output / path).is_file() and output / path != folder / new:
                    (folder / place).mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(output / path, folder / new)
                return new.as_posix()

            record.source, record.reference = copied(record.source, "source"), copied(record.reference, "reference")
            by_system = direction.translations[set_name]
            by_system.update({system: copied(path, system) for system, path in by_system.items()})
    return results


def _file_name(set_name: str, taken: set[str]) -> str:
    """A set's name may hold anything, a path too."""
    name = re.sub(r"\W+", "-", set_name).strip("-")[:_LONGEST_NAME] or "set"
    while name.casefold() in taken:
        name += "_"
    taken.add(name.casefold())
    return name


def set_aside(output: Path, name: str) -> None:
    kept = output / REPLACED / time.strftime("%Y-%m-%d-%H%M%S") / name
    kept.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(output / name, kept)
    log.warning("%s may hold your own changes, so it is kept as %s.", output / name, kept)


def _remove_with_empty_folders(output: Path, name: str) -> None:
    (output / name).unlink(missing_ok=True)
    with suppress(OSError):  # the first folder that is not empty
        for parent in Path(name).parents[:-1]:
            (output / parent).rmdir()
