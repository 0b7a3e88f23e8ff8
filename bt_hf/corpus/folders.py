"""The corpus among the files of a folder or a zip archive."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from zipfile import BadZipFile, ZipFile

from bt_hf.corpus.columns import match_names
from bt_hf.corpus.compression import require_plausible_size
from bt_hf.corpus.files import File, Part
from bt_hf.corpus.naming import is_companion, named_language
from bt_hf.errors import CorpusError
from bt_hf.recipe.sources import Source

_MAX_MEMBERS = 100_000
_PAPERWORK = re.compile(r"(readme|licen[cs]e|copying|citation|changelog|_about)(\.(txt|md|rst))?", re.IGNORECASE)
_TEST_SPLITS = {"dev", "val", "valid", "validation", "devtest", "test"}


def in_folder(folder: Path, source: Source, languages: Sequence[str]) -> list[Part]:
    files = [File(path, source) for path in sorted(folder.rglob("*")) if path.is_file()]
    return _parts(folder, files, source, languages)


def in_archive(archive: Path, source: Source, languages: Sequence[str]) -> list[Part]:
    try:
        opened = ZipFile(archive)  # it closes when its files are no longer needed
    except (BadZipFile, OSError) as error:
        raise CorpusError(f"{archive} is damaged, cut short or not a zip archive ({error}).") from error
    members = [member for member in opened.infolist() if not member.is_dir()]
    if len(members) > _MAX_MEMBERS:
        raise CorpusError(f"{archive} holds over {_MAX_MEMBERS:,} files. Unpack it, and give the folder.")
    if any(member.flag_bits & 1 for member in members):
        raise CorpusError(f"{archive} is encrypted. Unpack it, and give the folder.")
    require_plausible_size(archive.stat().st_size, sum(member.file_size for member in members), str(archive))
    names = sorted(member.filename for member in members)
    files = [File(archive / name.lstrip("/"), source, opened, name) for name in names]
    return _parts(archive, files, source, languages)


def _parts(root: Path, files: list[File], source: Source, languages: Sequence[str]) -> list[Part]:
    files = [file for file in files if _may_be_text(file.path.relative_to(root))]
    # Beside Parquet files, the others describe the dataset.
    files = [file for file in files if file.path.suffix == ".parquet"] or files
    in_split = _in_split(root, files, source.split)
    parts = _by_language(root, in_split, source, languages)
    if not parts:
        of_split = f" of the split `{source.split}`" if source.split else ""
        raise CorpusError(
            f"{root} is a folder or archive with no corpus files{of_split} for {' and '.join(languages)}. "
            "Give a file, a prefix or a glob, or name the files by their format or language."
        )
    used = {file.path for part in parts for file in part}
    if unused := [file.path.name for file in files if file.path not in used and file.path.suffix != ".parquet"]:
        shown = ", ".join(unused[:5]) + (f" and {len(unused) - 5:,} more" if len(unused) > 5 else "")
        parts[0][0].notes.append(f"{root}: passed over {shown}.")
    return parts


def _may_be_text(path: Path) -> bool:
    is_hidden = any(name.startswith((".", "__MACOSX", "~$")) for name in path.parts)
    return not is_hidden and not _PAPERWORK.fullmatch(path.name)


def _in_split(root: Path, files: list[File], split: str | None) -> list[File]:
    """A dataset's Parquet files all name their splits. Among other files, only dev and test sets may do so."""

    def words(file: File) -> list[str]:
        return re.split(r"[-./\\]" if split and "_" in split else r"[-_./\\]", str(file.path.relative_to(root)))

    in_split = [file for file in files if (split or "train") in words(file)]
    if split or (in_split and in_split[0].path.suffix == ".parquet"):
        return in_split
    return [file for file in files if not in_split or _TEST_SPLITS.isdisjoint(words(file))]


def _by_language(root: Path, files: list[File], source: Source, languages: Sequence[str]) -> list[Part]:
    """Files named for the languages go together. Of the others, those in a known format stand alone."""
    groups: dict[PurePath, dict[str, File]] = {}
    others = []
    for file in files:
        name = named_language(file.path.relative_to(root), languages)
        if not name or not file.holds_lines:
            others.append(file)
        elif (twin := groups.setdefault(name.rest, {}).setdefault(name.code, file)) != file:
            raise CorpusError(f"{twin} and {file} are both `{name.language}`. Move one away.")
    parts = [_side_by_side(group, source, languages) for group in groups.values()]
    for file in others:
        if file.has_corpus_ending and not is_companion(file.path.relative_to(root), groups):
            parts.append((file,))
    return sorted(parts, key=lambda part: part[0].path)


def _side_by_side(files: dict[str, File], source: Source, languages: Sequence[str]) -> Part:
    if len(files) == 1:  # for two languages it has to be a table, or else reading says what is missing
        return tuple(files.values())
    where = " and ".join(map(str, files.values()))
    columns = match_names(list(files), languages, source, where)
    if None in columns:
        raise CorpusError(f"Cannot tell which of {where} holds {' and which '.join(languages)}. Rename them.")
    return tuple(list(files.values())[column] for column in columns if column is not None)
