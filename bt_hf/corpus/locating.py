"""From a source's path, which may be a file, a prefix, a glob, a folder or an archive, to its files."""

import glob
from collections.abc import Sequence
from pathlib import Path

from bt_hf.corpus.columns import match_codes
from bt_hf.corpus.files import STDIN, File, Part
from bt_hf.corpus.folders import in_archive, in_folder
from bt_hf.corpus.naming import AFTER_PREFIX, PREFIXED
from bt_hf.errors import CorpusError
from bt_hf.recipe.sources import ParallelFiles, Source


def locate(source: Source, languages: Sequence[str]) -> list[Part]:
    path = Path(source.path).expanduser()
    if isinstance(source, ParallelFiles):
        return [(File(path, source), File(Path(source.second.path).expanduser(), source.second))]
    if source.path == STDIN or (path.exists() and not path.is_dir()):
        return _in_file(path, source, languages)
    if part := _by_prefix(path, source, languages):
        return [part]
    if path.is_dir():
        return in_folder(path, source, languages)
    if "://" in source.path:
        raise CorpusError(f"{source.path}: download it first. Only hf://datasets/OWNER/NAME is read remotely.")
    if parts := _by_glob(path, source, languages):
        return parts
    expected = " and ".join(f"{path.name}.{language}" for language in languages)
    raise CorpusError(f"Cannot find {path}: it is no file, no glob that matches, and no prefix of {expected}.")


def _in_file(path: Path, source: Source, languages: Sequence[str]) -> list[Part]:
    return in_archive(path, source, languages) if path.suffix.lower() == ".zip" else [(File(path, source),)]


def _by_prefix(prefix: Path, source: Source, languages: Sequence[str]) -> Part:
    siblings: dict[str, list[Path]] = {}
    for path in sorted(prefix.parent.glob(f"{glob.escape(prefix.name)}[._-]*")):
        if path.is_file() and (match := AFTER_PREFIX.fullmatch(path.name.removeprefix(prefix.name))):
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
        return [part for path in matched for part in _in_file(path, source, languages)]
    parts: dict[Path, list[Part]] = {}
    for path in matched or _matching(Path(f"{pattern}.*")):
        named = PREFIXED.fullmatch(path.name) if File(path, source).holds_lines else None
        prefix = path.with_name(named["prefix"]) if named else None
        if prefix and (part := parts[prefix][0] if prefix in parts else _by_prefix(prefix, source, languages)):
            parts[prefix] = [part]
        elif matched:
            parts[path] = _in_file(path, source, languages)
    return [part for found in parts.values() for part in found]


def _matching(pattern: Path) -> list[Path]:
    # A folder that exists is meant literally, even with brackets in its name.
    folder = next(parent for parent in pattern.absolute().parents if parent.is_dir())
    names = glob.glob(str(pattern.absolute().relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
    return sorted(folder / name for name in names if (folder / name).is_file())
