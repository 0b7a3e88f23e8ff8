"""A stand-in for the output folder, in which a dry run can find out what is finished and change nothing."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from bt_hf.corpus.shards import Shard, Text
from bt_hf.errors import RunError
from bt_hf.pipeline.folder import OutputFolder, claimed, require_usable
from bt_hf.pipeline.layout import LOCK, STAGES, WORK
from bt_hf.pipeline.store import Build, Stage, Step, Store
from bt_hf.ranks import Ranks

_LONG_KINDS = ("precision", "score", "train", "blend")  # and "translate", which is mapped


class Unfinished(Exception):
    """The run has come to work that needs a model."""


class RehearsalStore(Store):
    """It reads, cleans and tokenizes, but stops where a model would have to translate or train."""

    def __init__(self, root: Path, ranks: Ranks) -> None:
        super().__init__(root, ranks)
        self.finished_trainings: set[Path] = set()
        self.lines_left: dict[str, dict[Path, int]] = defaultdict(dict)  # by text, then by translating stage

    def long_stage(self, step: Step, build: Build) -> Stage:
        folder = self.folder_of(step)
        if step.kind in _LONG_KINDS and not self.ranks.on_main(lambda: self._finished_record(folder, step)):
            raise Unfinished
        if step.kind == "train":
            self.finished_trainings.add(folder)
        return super().long_stage(step, build)

    def map(
        self, step: Step, text: Text, function: Callable[[Shard], pa.Table], in_workers: bool = False, threads: int = 1
    ) -> Text:
        if step.kind == "translate" and self.lines_to_translate(step, text):
            raise Unfinished
        return super().map(step, text, function, in_workers, threads)

    def lines_to_translate(self, step: Step, text: Text) -> int:
        folder = self.folder_of(step)
        done = self.ranks.on_main(lambda: self._results(folder, [shard.digest for shard in text.shards], step))
        self.lines_left[text.digest][folder] = sum(shard.rows for shard in text.shards if shard.digest not in done)
        return self.lines_left[text.digest][folder]


@contextmanager
def rehearsal(output: Path, ranks: Ranks) -> Iterator[tuple[OutputFolder, RehearsalStore]]:
    """A temporary folder of links to the output's files. Every write replaces a link, and so spares its file."""

    def new_folder() -> Path:
        require_usable(output, "run")
        nearest = next(parent for parent in output.parents if parent.exists())  # which all ranks share
        try:
            return Path(tempfile.mkdtemp(prefix=".bt-hf-dry-run-", dir=nearest))
        except OSError as error:
            raise RunError(f"A dry run needs a temporary folder in {nearest}: {error.strerror}.") from error

    path = ranks.on_main(new_folder)
    try:
        if output.exists():
            ranks.on_main(lambda: _link_files(output, path))
        with claimed(path, "run", ranks) as folder:
            folder.store = store = RehearsalStore(path / STAGES, ranks)
            yield folder, store
    finally:
        if ranks.is_main:
            shutil.rmtree(path)


def _link_files(output: Path, folder: Path) -> None:
    def link(file: str, copy: str) -> None:
        Path(copy).symlink_to(file)

    shutil.copytree(output, folder, ignore=shutil.ignore_patterns(LOCK, WORK), copy_function=link, dirs_exist_ok=True)
