"""The store of finished work. A stage's folder is named by its kind and a hash of all that decides its content.

So a rerun skips what is done, and a changed setting or file never meets stale work. Whatever is reused is first
checked against its hash, and is done again if it is damaged. Text lives apart from the stages, in `shards/`.
"""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from tqdm import tqdm

from bt_hf.corpus.shards import SUFFIX, Origin, Shard, Text, write_shard
from bt_hf.errors import RunError
from bt_hf.files import (
    are_intact,
    digest_of,
    digests_under,
    files_under,
    flush_to_disk,
    is_intact,
    read_record,
    remove,
    write_record,
)
from bt_hf.pipeline.layout import RECORD, SHARDS, WORK
from bt_hf.pipeline.results import Timing
from bt_hf.pipeline.usage import Usage
from bt_hf.progress import progress
from bt_hf.ranks import Ranks
from bt_hf.workers import in_parallel, in_threads

log = logging.getLogger(__name__)

# Raise a kind's number when the same inputs should give it another result.
_VERSIONS = {
    "read": 2,
    "clean": 2,
    "keep": 1,
    "split": 2,
    "select": 2,
    "subset": 1,
    "precision": 1,
    "translate": 2,
    "empty": 1,
    "filter": 1,
    "replay": 1,
    "new": 2,
    "characters": 1,
    "extend": 1,
    "tokenize": 1,
    "train": 6,
    "blend": 1,
    "fuse": 1,
    "score": 2,
    "richness": 2,
}
_ROWS_WITHOUT_WORKERS = 200_000  # so few are done sooner than workers start

Build = Callable[[Path], dict[str, Any]]


class Step(NamedTuple):
    """A piece of work: what it is called, and all that decides its result."""

    kind: str
    title: str
    inputs: Any
    set_name: str | None = None  # apart from the title, because a report may have to hide it


@dataclass(frozen=True)
class Stage:
    folder: Path
    result: dict[str, Any]
    text: Text  # the shards that it made, if any


class Store:
    def __init__(self, root: Path, ranks: Ranks) -> None:
        self.root, self.ranks = root, ranks
        self.usage = Usage(root)
        self.variant: str | None = None  # the one that a study is at
        self._timings: dict[Any, Timing] = {}
        self._stages: dict[Path, Stage] = {}
        self._whole_shards: set[Path] = set()
        self._bar: tqdm | None = None

    def stage(self, step: Step, build: Build) -> Stage:
        """A stage that the main rank builds in one go."""
        return self.long_stage(step, lambda folder: self.ranks.on_main(lambda: build(folder)))

    def long_stage(self, step: Step, build: Build) -> Stage:
        """A stage that all ranks build together. Its `work` folder holds whatever a stopped launch left there.

        `build` returns the stage's result, in which the key `text` may hold a `Text`.
        """
        folder, on_main = self.folder_of(step), self.ranks.on_main
        if folder in self._stages:
            return self._stages[folder]
        on_main(lambda: self.usage.add(folder.name))
        record = on_main(lambda: self._finished_record(folder, step))
        reused = record is not None
        if record is None:
            started, begun = time.monotonic(), self._begin(step, folder)
            on_main(lambda: _remove_all_but(folder, RECORD, WORK))
            result = build(folder)
            self.ranks.wait()
            record = on_main(lambda: _finish(folder, begun, result, time.monotonic() - started))
        on_main(lambda: remove(folder / WORK))
        self._timings[folder] = self._timing(step, record["seconds"], reused)
        self._stages[folder] = Stage(folder, record["result"], Text(tuple(map(self._shard, record["shards"]))))
        return self._stages[folder]

    def map(
        self, step: Step, text: Text, function: Callable[[Shard], pa.Table], in_workers: bool = False, threads: int = 1
    ) -> Text:
        """Apply the function to each shard that lacks a result, on all ranks. `step.inputs` leaves the text out.

        `in_workers` also spreads the shards over a rank's cores, and needs a function that can be pickled.
        With several `threads`, some shards are prepared and written while another waits for an engine.
        """
        folder, on_main = self.folder_of(step), self.ranks.on_main
        shards = {shard.digest: shard for shard in text.shards}
        on_main(lambda: self.usage.add(folder.name, shards))
        results = on_main(lambda: self._results(folder, shards, step))
        if missing := [shard for digest, shard in shards.items() if digest not in results]:
            started, begun = time.monotonic(), self._begin(step, folder, wanted=list(shards))
            self._apply(step, function, missing, len(text), in_workers, threads)
            results = on_main(lambda: self._results(folder, shards, step))
            if len(results) < len(shards):
                raise RunError(f"Work in {folder} vanished while it was being done. Run the same command again.")
            on_main(lambda: write_record(folder / RECORD, begun | {"seconds": round(time.monotonic() - started, 2)}))
        on_main(lambda: remove(folder / WORK))
        seconds = on_main(lambda: (read_record(folder / RECORD) or {}).get("seconds", 0))
        self._timings.setdefault((folder, text.digest), self._timing(step, seconds, reused=not missing))
        return Text(tuple(replace(results[shard.digest], origin=shard.origin) for shard in text.shards))

    def advance(self, rows: int) -> None:
        """For a slow function under `map`: show that it has done more rows of its shard."""
        if (bar := self._bar) is not None:
            bar.update(rows * self.ranks.count)

    def shard_of(self, rows: pa.Table, origin: Origin) -> Shard:
        return write_shard(rows, self.root / SHARDS, origin)

    def text_of(self, rows: pa.Table) -> Text:
        """A small text, such as a dev set, in one shard."""
        return Text((self.shard_of(rows, Origin()),))

    def folder_of(self, step: Step) -> Path:
        return self.root / f"{step.kind}-{digest_of([_VERSIONS[step.kind], step.inputs])[:16]}"

    @property
    def timings(self) -> list[Timing]:
        return list(self._timings.values())

    def relative(self, path: Path) -> str:
        """A path as results.json gives it, which stays true when the run folder moves."""
        return path.relative_to(self.root.parent).as_posix()

    def _begin(self, step: Step, folder: Path, **more: Any) -> dict[str, Any]:
        title = self._timing(step, 0, reused=False).title
        log.info("%s", title)
        record = {"title": title, "variant": self.variant, "begun": time.time(), **more}
        self.ranks.on_main(lambda: write_record(folder / RECORD, record))
        return record

    def _apply(
        self,
        step: Step,
        function: Callable[[Shard], pa.Table],
        missing: list[Shard],
        rows: int,
        in_workers: bool,
        threads: int,
    ) -> None:
        mine, rows_left = self.ranks.share(missing), len(Text(tuple(missing)))
        cores = self.ranks.cores if in_workers and rows_left > _ROWS_WITHOUT_WORKERS * self.ranks.count else 1
        work = partial(_store_result, function, self.folder_of(step))
        done = rows - rows_left
        finished = in_threads(work, mine, threads) if threads > 1 else in_parallel(work, mine, cores)
        with progress(step.title.partition(" ")[0], rows, "lines", initial=done) as self._bar, closing(finished):
            for shard, _ in zip(mine, finished, strict=True):
                done = min(rows, done + shard.rows * self.ranks.count)
                self._bar.update(max(done - self._bar.n, 0))
        self._bar = None
        self.ranks.wait()

    def _results(self, folder: Path, digests: Iterable[str], step: Step) -> dict[str, Shard]:
        """The whole results among those of these shards."""
        results, damaged = {}, 0
        for digest in digests:
            record = read_record(file := folder / f"{digest}.json")
            if record and self._are_whole(record["shards"]):
                results[digest] = self._shard(record["shards"][0])
            else:
                damaged += file.exists()
        if damaged:
            log.warning("%s: the results of %d shards are damaged or missing, and are made again.", step.title, damaged)
        return results

    def _finished_record(self, folder: Path, step: Step) -> dict[str, Any] | None:
        record = read_record(folder / RECORD)
        if record and "result" not in record:  # begun by a launch that was stopped
            return None
        if record and are_intact(folder, record["files"]) and self._are_whole(record["shards"]):
            return record
        if (folder / RECORD).exists():
            log.warning("%s: its files in %s are damaged or missing, so it is done again.", step.title, folder)
        return None

    def _are_whole(self, entries: list[dict[str, Any]]) -> bool:
        files = {self._shard(entry).file for entry in entries}
        self._whole_shards.update(file for file in files - self._whole_shards if is_intact(file, file.stem))
        return files <= self._whole_shards

    def _shard(self, entry: dict[str, Any]) -> Shard:
        return Shard(self.root / SHARDS / f"{entry['digest']}{SUFFIX}", entry["rows"], Origin(*entry["origin"]))

    def _timing(self, step: Step, seconds: float, reused: bool) -> Timing:
        return Timing(stage=step.title, set_name=step.set_name, seconds=seconds, reused=reused, variant=self.variant)


def _store_result(function: Callable[[Shard], pa.Table], folder: Path, shard: Shard) -> None:
    made = write_shard(function(shard), folder.parent / SHARDS, Origin())
    write_record(folder / f"{shard.digest}.json", {"shards": [_entry(made)]})


def _entry(shard: Shard) -> dict[str, Any]:
    return {"digest": shard.digest, "rows": shard.rows, "origin": list(shard.origin)}


def _finish(folder: Path, begun: dict[str, Any], result: dict[str, Any], seconds: float) -> dict[str, Any]:
    """The record is written last, and is what makes the stage finished."""
    made = [path for path in sorted(folder.iterdir()) if path.name not in (RECORD, WORK)]
    for path in made:
        flush_to_disk(path)
    record = begun | {
        "shards": [_entry(shard) for shard in result.pop("text", Text(())).shards],
        "result": result,
        "files": digests_under(folder, (file for path in made for file in files_under(path))),
        "seconds": round(seconds, 2),
    }
    write_record(folder / RECORD, record)
    return record


def _remove_all_but(folder: Path, *names: str) -> None:
    for path in folder.iterdir():
        if path.name not in names:
            remove(path)
