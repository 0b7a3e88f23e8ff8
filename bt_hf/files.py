"""Writing that survives a kill, and hashes of content."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xxhash


@contextmanager
def written_aside(path: Path) -> Iterator[Path]:
    """Yield a path at which to write a file or folder. It takes the place of `path` only once it is whole."""
    aside = path.with_name(f".{path.name}.new")
    remove(aside)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield aside
        rename_in(aside, path)
    finally:
        remove(aside)


def rename_in(aside: Path, path: Path) -> None:
    flush_to_disk(aside)
    old = path.with_name(f".{path.name}.old")
    remove(old)
    if path.is_dir():  # a rename cannot replace a folder
        path.rename(old)
    aside.replace(path)
    remove(old)


def flush_to_disk(path: Path) -> None:
    """Without this, a power cut can leave a renamed file empty."""
    for file in files_under(path):
        with file.open("rb") as stream:
            os.fsync(stream.fileno())


def write_text(path: Path, text: str) -> None:
    with written_aside(path) as aside:
        aside.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def files_under(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


def digest_of_files(files: Iterable[Path]) -> str:
    digest = xxhash.xxh3_128()
    for file in files:
        digest.update(f"{file.name}:{file.stat().st_size}:".encode())
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def digest_of(value: Any) -> str:
    """A hash of anything that JSON can hold."""
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())


def derived_seed(*parts: int | str) -> int:
    """A seed for one shard, batch, row or step, from the recipe's seed."""
    return xxhash.xxh32_intdigest(repr(parts).encode()) >> 1
