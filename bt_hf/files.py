"""Writing that survives a kill, and hashes of content."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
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
        with file.open("r+b") as stream:  # Windows cannot flush a read-only handle
            os.fsync(stream.fileno())


def write_text(path: Path, text: str) -> None:
    with written_aside(path) as aside:
        aside.write_text(text, encoding="utf-8")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """A line break inside a line becomes a space, so that the lines keep their places."""
    write_text(path, "".join(" ".join(line.splitlines()) + "\n" for line in lines))


def lines_in(path: Path) -> list[str]:
    """What `write_lines` wrote."""
    return path.read_text(encoding="utf-8").split("\n")[:-1]


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_record(path: Path, value: dict[str, Any]) -> None:
    """JSON with a checksum, for `read_record`."""
    stored = json.loads(json.dumps(value))
    write_json(path, stored | {"checksum": digest_of(stored)})


def read_record(path: Path) -> dict[str, Any] | None:
    """None if the record is missing or damaged."""
    try:
        value = read_json(path)
    except FileNotFoundError, NotADirectoryError, ValueError:
        return None
    is_whole = isinstance(value, dict) and value.pop("checksum", None) == digest_of(value)
    return value if is_whole else None


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def files_under(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


def size_of(path: Path) -> int:
    """The bytes in a file or folder. A live run may delete files while they are counted."""
    total = 0
    for file in files_under(path):
        with suppress(FileNotFoundError):
            total += file.stat().st_size
    return total


def digest_of_file(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()  # type: ignore[arg-type]


def digest_of_files(files: Iterable[Path]) -> str:
    """A hash of the files' names and contents."""
    return digest_of([[file.name, digest_of_file(file)] for file in files])


def digests_under(folder: Path, files: Iterable[Path]) -> dict[str, str]:
    """Each file's hash, by its path in the folder."""
    return {file.relative_to(folder).as_posix(): digest_of_file(file) for file in files}


def is_intact(file: Path, digest: str) -> bool:
    return file.is_file() and digest_of_file(file) == digest


def are_intact(folder: Path, digests: Mapping[str, str]) -> bool:
    return all(is_intact(folder / name, digest) for name, digest in digests.items())


def digest_of(value: Any) -> str:
    """A hash of anything that JSON can hold."""
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())


def derived_seed(*parts: int | str) -> int:
    """A seed for one shard, batch, row or step, from the recipe's seed."""
    return xxhash.xxh32_intdigest(repr(parts).encode()) >> 1
