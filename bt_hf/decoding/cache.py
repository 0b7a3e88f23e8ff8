"""The cache of converted models, so that each is converted once."""

import os
import time
from pathlib import Path

import ctranslate2
from filelock import FileLock
lazy from huggingface_hub.constants import HF_ASSETS_CACHE

from bt_hf.files import digest_of, read_json, remove, write_json, written_aside
from bt_hf.models import Model
from bt_hf.models.model import own_files
lazy from bt_hf.decoding.conversion import convert  # imports torch

_VERSION = 3
_KEPT_MODELS = 6
_ALWAYS_KEPT_SECONDS = 24 * 3600  # another process may be using it
# The configs of the throwaway models that this process has verified. Other weights convert in the same way.
_verified: set[str] = set()


def converted(model: Model, shortlist: list[int] | None, scratch: Path | None) -> tuple[Path, str | None]:
    """The folder of the converted model, and the reason why it cannot be used, if there is one.

    A model that goes to `scratch`, such as a checkpoint, is known by its files' times, which saves reading them twice.
    """
    cache = scratch or _default_cache()
    files = [[str(file), file.stat().st_mtime_ns] for file in own_files(model.folder)] if scratch else model.digest
    folder = cache / digest_of([_VERSION, ctranslate2.__version__, files, shortlist])
    cache.mkdir(parents=True, exist_ok=True)
    if not folder.exists():
        with FileLock(cache / "lock"):
            if not folder.exists():
                _forget_old_models(cache)
                _convert(model, folder, shortlist, is_throwaway=scratch is not None)
    os.utime(folder)
    return folder, read_json(folder / "check.json")["problem"]


def _convert(model: Model, folder: Path, shortlist: list[int] | None, is_throwaway: bool) -> None:
    kind = digest_of([model.config, shortlist])
    with written_aside(folder) as aside:
        aside.mkdir()
        problem = convert(model, aside, shortlist, verify=not (is_throwaway and kind in _verified))
        write_json(aside / "check.json", {"problem": problem})
    if is_throwaway and not problem:
        _verified.add(kind)


def _default_cache() -> Path:
    return Path(HF_ASSETS_CACHE) / "bt_hf" / "ctranslate2"


def _forget_old_models(cache: Path) -> None:
    by_last_use = sorted((path.stat().st_mtime, path) for path in cache.iterdir() if path.is_dir())
    for used, folder in by_last_use[:-_KEPT_MODELS]:
        if time.time() - used > _ALWAYS_KEPT_SECONDS:
            remove(folder.rename(cache / ".removed"))  # a kill must not leave half a model under its name
