"""From a source's path, which may be a file, a prefix, a glob or a folder, to its files."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path

from bt_hf.corpus.columns import match_codes
from bt_hf.corpus.compression import DECOMPRESSORS
from bt_hf.corpus.files import STDIN, File
from bt_hf.errors import CorpusError
from bt_hf.recipe.sources import Source

Part = tuple[File, ...]  # one file that holds every language, or one file for each

_ROLE = r"(?:[-.](?:src|ref))?"  # WMT names its files newstest-src.en.sgm and newstest-ref.de.sgm
_CODE = r"(?P<code>[a-z]{2,8}(?:[-_][a-z0-9]{2,8})*?)"
_ENDING = rf"(?:\.txt|\.sgml?)?(?:{'|'.join(map(re.escape, DECOMPRESSORS))})?"
_AFTER_PREFIX = re.compile(rf"{_ROLE}[._-]{_CODE}{_ENDING}", re.IGNORECASE)
_PREFIXED = re.compile(rf"(?P<prefix>.+?){_ROLE}\.{_CODE}{_ENDING}", re.IGNORECASE)


def locate(source: Source, languages: Sequence[str]) -> list[Part]:
    path = Path(source.path).expanduser()
    if source.path == STDIN or (path.exists() and not path.is_dir()):
        return [(File(path, source),)]
    if part := _by_prefix(path, source, languages):
        return [part]
    if path.is_dir():
        return _in_folder(path, source)
    if "://" in source.path:
        raise CorpusError(f"{source.path}: download it first. Only hf://datasets/OWNER/NAME is read remotely.")
    if parts := _by_glob(path, source, languages):
        return parts
    expected = " and ".join(f"{path.name}.{language}" for language in languages)
    raise CorpusError(f"Cannot find {path}: it is no file, no glob that matches, and no prefix of {expected}.")


def _by_prefix(prefix: Path, source: Source, languages: Sequence[str]) -> Part:
    siblings: dict[str, list[Path]] = {}
    for path in sorted(prefix.parent.glob(f"{glob.escape(prefix.name)}[._-]*")):
        if path.is_file() and (match := _AFTER_PREFIX.fullmatch(path.name.removeprefix(prefix.name))):
            siblings.setdefault(match["code"], []).append(path)
    codes = match_codes(tuple(siblings), languages, source, f"the files of {prefix}")
    if not any(codes):
        return ()
    files = []
    for language, code in zip(languages, codes, strict=True):
        if code is None:
            present = ", ".join(path.name for paths in siblings.values() for path in paths)
            raise CorpusError(f"Cannot find {prefix}.{language}, to go with {present}.")
        if len(siblings[code]) > 1:
            raise CorpusError(f"{' and '.join(map(str, siblings[code]))} are both `{language}`. Move one away.")
        files.append(File(siblings[code][0], source))
    return tuple(files)


def _by_glob(pattern: Path, source: Source, languages: Sequence[str]) -> list[Part]:
    matched = _matching(pattern)
    if matched and len(languages) == 1:
        return [(File(path, source),) for path in matched]
    parts: dict[Path, Part] = {}
    for path in matched or _matching(Path(f"{pattern}.*")):
        file = File(path, source)
        named = _PREFIXED.fullmatch(path.name) if file.format in ("text", "sgml") else None
        prefix = path.with_name(named["prefix"]) if named else None
        if prefix and (part := parts.get(prefix) or _by_prefix(prefix, source, languages)):
            parts[prefix] = part
        elif matched:
            parts[path] = (file,)
    return list(parts.values())


def _matching(pattern: Path) -> list[Path]:
    # A folder that exists is meant literally, even with brackets in its name.
    folder = next(parent for parent in pattern.absolute().parents if parent.is_dir())
    names = glob.glob(str(pattern.absolute().relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
    return sorted(folder / name for name in names if (folder / name).is_file())


def _in_folder(folder: Path, source: Source) -> list[Part]:
    """The Parquet files of a dataset folder, such as a run's `synthetic`."""
    paths = _matching(folder / "**" / "*.parquet")
    split = source.split or "train"
    in_split = [path for path in paths if split in re.split(r"[-./\\]", str(path.relative_to(folder.absolute())))]
    paths = in_split if in_split or source.split else paths
    if not paths:
        raise CorpusError(
            f"{folder} is a folder with no Parquet files of the split `{split}`. "
            f"Give a file, a prefix, or a glob such as '{folder / '*.txt'}'."
        )
    return [(File(path, source),) for path in paths]
