"""An output folder: whose it is, who is using it, its results, and the Hub revisions pinned in it."""

import errno
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from bt_hf import remote
from bt_hf.errors import BtHfError, RunError
from bt_hf.files import read_json
from bt_hf.pipeline.delivery import finish_delivery, is_being_delivered
from bt_hf.pipeline.layout import FORMAT, LOCK, MANIFEST, RESULTS_FILE, STAGES, output_of
from bt_hf.pipeline.manifest import Command, Manifest, find_manifest, read_manifest
from bt_hf.pipeline.migration import migrate, upgraded
from bt_hf.pipeline.results import Generated, Results
from bt_hf.ranks import Ranks
lazy from bt_hf.pipeline.store import Store  # `status` does without its libraries

log = logging.getLogger(__name__)

_DYING_SECONDS = 3  # a launch that was just killed may hold the lock for a moment
# Writers in C++ and Rust give only a message, and torch's (the last two) do not even name the cause.
_DISK_FULL = (*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "iostream error", "file write failed")
# What file managers, file systems and other tools put into a folder that its user takes for empty.
_CLUTTER = (".DS_Store", "._*", "Thumbs.db", "desktop.ini", ".directory", "lost+found", ".git*", ".ipynb_checkpoints")


class OutputFolder:
    def __init__(self, path: Path, ranks: Ranks) -> None:
        self.path, self.ranks = path, ranks

    @cached_property
    def store(self) -> Store:
        return Store(self.path / STAGES, self.ranks)

    @property
    def manifest(self) -> Manifest:
        return self.ranks.on_main(lambda: read_manifest(self.path))

    def pin(self, name: str, kind: remote.RepoKind) -> str:
        """The commit that the name meant when this folder first used it, whatever has been pushed since."""

        def look_up(manifest: Manifest) -> None:
            manifest.pins.setdefault(kind, {})[name] = remote.pin(name, kind)

        if name not in self.manifest.pins.get(kind, {}):
            self._change(look_up)
        return self.manifest.pins[kind][name]

    @contextmanager
    def launch(self, study: str | None = None) -> Iterator[None]:
        """The work of a run or a study. Earlier results, and the stages that they use, stay until it is finished."""

        def mark(manifest: Manifest, finished: bool) -> None:
            if study:
                manifest.studies[study] = finished
            else:
                manifest.finished = finished
            if finished:
                manifest.has_old_stages = False
                self.store.usage.finish()

        if self.manifest.has_old_stages:
            log.info(
                "An earlier release made this folder, and its work may have lost characters that a vocabulary lacked. "
                "So cleaning, back-translation and training are all done again. Any results stay until new ones "
                "replace them, and `bt-hf prune` then deletes the old stages."
            )
        self.store.usage.owner = study or "run"
        self._change(lambda manifest: mark(manifest, finished=False))
        yield
        self._change(lambda manifest: mark(manifest, finished=True))

    def _change(self, change: Callable[[Manifest], None]) -> None:
        def write() -> None:
            manifest = read_manifest(self.path)
            change(manifest)
            manifest.save(self.path)

        self.ranks.on_main(write)


@contextmanager
def claimed(path: Path, command: Command, ranks: Ranks) -> Iterator[OutputFolder]:
    """The folder, made or migrated if need be, and locked against any other launch."""
    with ExitStack() as stack:
        try:
            ranks.on_main(lambda: _claim(path, command, stack))
            yield OutputFolder(path, ranks)
        except BtHfError:
            raise
        except Exception as error:
            if not _is_disk_full(error):
                raise
            raise RunError(
                f"The disk is full ({error}). Finished work in {path} is intact: "
                "free some space, for which `bt-hf prune` may do, then run the same command again."
            ) from error


def claimed_again(path: Path) -> AbstractContextManager[OutputFolder]:
    """An existing output folder, locked for a command that is no launch."""
    return claimed(path, read_manifest(path).command, Ranks())


def load_results(folder: Path) -> Generated:
    """A run's `Results`, or what `generate` made."""
    if is_being_delivered(folder):
        with suppress(Timeout), FileLock(folder / STAGES / LOCK, timeout=_DYING_SECONDS):
            finish_delivery(folder)
    return read_results(Results if read_manifest(folder).command == "run" else Generated, folder)


def read_results[Record: BaseModel](kind: type[Record], folder: Path) -> Record:
    if not (folder / RESULTS_FILE).exists():
        raise RunError(f"{folder} has no results yet. Run its command again to finish it.")
    try:
        return kind.model_validate(upgraded(read_json(folder / RESULTS_FILE), output_of(folder)))
    except ValueError, KeyError, TypeError:
        raise RunError(f"{folder / RESULTS_FILE} is damaged. Run its command again to rewrite it.") from None


def is_live(path: Path) -> bool:
    if not (path / STAGES).is_dir():
        return False
    try:
        with FileLock(path / STAGES / LOCK, timeout=0):
            return False
    except Timeout:
        return True
    except OSError:  # a folder that we may only read
        return False


def require_usable(path: Path, command: Command) -> None:
    """Refuse a folder that is neither empty nor an earlier output of this command."""
    if path.is_file():
        raise RunError(f"The output {path} is a file. Choose a new or empty folder.")
    if manifest := find_manifest(path):
        if manifest.command != command:
            raise RunError(f"{path} is the output of `bt-hf {manifest.command}`. Choose another output folder.")
    elif not (path / STAGES / MANIFEST).exists():  # a damaged one still shows that the folder is ours
        ours = {path / STAGES, path / STAGES / LOCK, path / f".{MANIFEST}.new"}
        for entry in [*path.glob("*"), *path.glob(f"{STAGES}/*")]:
            if entry not in ours and not any(map(entry.match, _CLUTTER)):
                raise RunError(f"{path} holds other files, such as {entry.name}. Choose a new or empty output folder.")


def _claim(path: Path, command: Command, stack: ExitStack) -> None:
    require_usable(path, command)
    try:
        (path / STAGES).mkdir(parents=True, exist_ok=True)
        stack.enter_context(FileLock(path / STAGES / LOCK, timeout=_DYING_SECONDS))
    except Timeout:
        raise RunError(f"Another launch is at work in {path}. Stop it, or choose another output folder.") from None
    except OSError as error:
        raise RunError(f"Cannot write to the output folder {path}: {error.strerror}.") from error
    manifest = find_manifest(path) or Manifest(command=command)
    if manifest.format < FORMAT:
        migrate(path, manifest)
    manifest.save(path)
    finish_delivery(path)


def _is_disk_full(error: BaseException | None) -> bool:
    while error:
        if any(sign in str(error) for sign in _DISK_FULL):
            return True
        error = error.__cause__ or error.__context__
    return False
