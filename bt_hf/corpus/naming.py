"""The language that a file's name or folder gives it."""

import re
from collections.abc import Container, Sequence
from pathlib import PurePath
from typing import NamedTuple

import langcodes

from bt_hf.corpus.columns import looks_like_code, names_language
from bt_hf.corpus.compression import DECOMPRESSORS

_ROLE = r"(?:[-.](?:src|ref))?"  # WMT names its files newstest-src.en.sgm and newstest-ref.de.sgm
_CODE = r"(?P<code>[a-z]{2,12}(?:[-_][a-z0-9]{2,8})*?)"
_ENDING = rf"(?:\.txt|\.sgml?)?(?:{'|'.join(map(re.escape, DECOMPRESSORS))})?"
AFTER_PREFIX = re.compile(rf"{_ROLE}[._-]{_CODE}{_ENDING}", re.IGNORECASE)
PREFIXED = re.compile(rf"(?P<prefix>.+?){_ROLE}\.{_CODE}{_ENDING}", re.IGNORECASE)
_WORD_START = re.compile(r"^|(?<=[ _-])")
_LAST_WORDS = re.compile(rf"{_CODE}{_ENDING}", re.IGNORECASE)


class Name(NamedTuple):
    language: str
    code: str  # as the name spells it
    rest: PurePath  # what it shares with its translation


def named_language(path: PurePath, languages: Sequence[str]) -> Name | None:
    """For names such as train.de, train_de.txt, german.txt and de/train.txt."""
    for code, rest in _guesses(path):
        for language in languages:
            if names_language(code, language, languages):
                return Name(language, code, rest)
    return None


def is_companion(path: PurePath, rests: Container[PurePath]) -> bool:
    """Whether it goes with one of these names: as another language, or as OPUS's corpus.ids with corpus.de."""
    is_prefixed = bool(PREFIXED.fullmatch(path.name)) and path.suffix != ".txt"
    return any(rest in rests and (is_prefixed or _is_a_language(code)) for code, rest in _guesses(path))


def _guesses(path: PurePath) -> list[tuple[str, PurePath]]:
    names = [(match["code"], match["prefix"])] if (match := PREFIXED.fullmatch(path.name)) else []
    # A code may start at any word, and have several: de.txt, train_de.txt, train_pt_BR.txt.
    for word in _WORD_START.finditer(path.name):
        if match := _LAST_WORDS.fullmatch(path.name, word.start()):
            names.append((match["code"], path.name[: word.start()]))
    in_name = [(code, path.parent / f"{prefix}*") for code, prefix in names]
    return [*in_name, (path.parent.name, path.parent.parent / "*" / path.name)]


def _is_a_language(name: str) -> bool:
    try:
        return looks_like_code(name) or bool(langcodes.find(name, language="en"))
    except LookupError:
        return False
