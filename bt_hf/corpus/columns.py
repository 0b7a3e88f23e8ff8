"""Which of a corpus's columns, keys or language codes holds each language."""

import re
from collections.abc import Sequence
from functools import cache

from bt_hf.errors import CorpusError
from bt_hf.recipe import languages as codes
from bt_hf.recipe.sources import Source

_CODE = re.compile(r"[a-z]{2,3}([-_][a-z]{4})?([-_]([a-z]{2}|\d{3}))?", re.IGNORECASE)
_FILLER = re.compile(r"(?<![a-z])(text|sentence|segment|string|source|target|src|tgt|trg|translation)s?(?![a-z])")
_TEXT_NAMES = {"text", "sentence", "sentences", "content", "segment"}
_SOURCE_NAMES = {"source", "src", "original", "input"}
_TARGET_NAMES = {"target", "tgt", "trg", "translation", "reference", "ref", "output"}


def looks_like_code(name: str) -> bool:
    return bool(_CODE.fullmatch(name.strip())) and codes.parse(name) is not None


def names_language(name: str, language: str, languages: Sequence[str]) -> bool:
    """Whether a name is a language's code, such as `deu`, or spells it out, as `German` and `Deutsch` do."""
    name = name.strip()
    return _can_be(name, language, languages) or name.casefold() in _language_names(language, tuple(languages))


def chosen_column(language: str, languages: Sequence[str], source: Source) -> str | int | None:
    """What the `columns` setting gives for a language, however its key spells it."""
    keys = [key for key in source.columns if codes.closest(key, languages)[:1] == [language]]
    return source.columns[keys[0]] if keys else None


def match_codes(offered: Sequence[str], languages: Sequence[str], source: Source, where: str) -> list[str | None]:
    """The offered code for each language, or None. A tie, as between pt-BR and pt-PT for pt, is an error."""
    candidates = [_candidates(offered, language, languages, source) for language in languages]
    for language, fits in zip(languages, candidates, strict=True):
        if len(fits) > 1 and all(candidates):
            raise CorpusError(
                f"In {where}, `{language}` could be {' or '.join(fits)}. "
                f"Choose one with `columns: {{{language}: {fits[0]}}}`."
            )
    return [fits[0] if fits else None for fits in candidates]


def _candidates(offered: Sequence[str], language: str, languages: Sequence[str], source: Source) -> list[str]:
    chosen = chosen_column(language, languages, source)
    exact = [code for code in offered if code.casefold() == str(chosen or language).casefold()]
    if exact or chosen:
        return exact
    return codes.closest(language, [code for code in offered if _can_be(code, language, languages)])


def _can_be(code: str, language: str, languages: Sequence[str]) -> bool:
    if not _CODE.fullmatch(code) or language not in codes.closest(code, languages):
        return False
    names_a_variety = not language.isalpha()
    return not names_a_variety or codes.script(code) == codes.script(language)


def match_names(names: Sequence[str], languages: Sequence[str], source: Source, where: str) -> list[int | None]:
    """The index of the column named for each language, or None: `de`, `text_de`, `German`, `target`."""
    names = [name.strip().casefold() for name in names]
    if len(languages) == 1 and not source.columns and _TEXT_NAMES.intersection(names):
        # Beside a column of text, these number the rows, and are not Indonesian or Norwegian.
        names = ["" if name in ("id", "no") else name for name in names]
    bare = [_FILLER.sub("", name).strip(" _-.:()[]") for name in names]
    found: list[int | None] = []
    for language, code in zip(languages, match_codes(names, languages, source, where), strict=True):
        chosen = chosen_column(language, languages, source)
        if isinstance(chosen, int):
            found.append(chosen - 1 if chosen <= len(names) else None)
        elif code or chosen:
            found.append(names.index(code) if code else None)
        else:
            found.append(_by_description(bare, language, languages))
    if None in found and not source.columns:
        roles = [_TEXT_NAMES] if len(languages) == 1 else [_SOURCE_NAMES, _TARGET_NAMES]
        plain = [re.sub(r"(?<=[a-z])[ _-]?(text|sentence|segment|string)$", "", name) for name in names]
        by_role = [_only([i for i, name in enumerate(plain) if name in role]) for role in roles]
        found = [role if index is None else index for index, role in zip(found, by_role, strict=True)]
    return found if len(set(found)) == len(found) else [None] * len(found)


def _by_description(names: Sequence[str], language: str, languages: Sequence[str]) -> int | None:
    fits = codes.closest(language, [name for name in names if _can_be(name, language, languages)])
    spelled_out = _language_names(language, tuple(languages))
    return _only([i for i, name in enumerate(names) if name in fits or name.split(" (")[0] in spelled_out])


@cache
def _language_names(code: str, languages: tuple[str, ...]) -> set[str]:
    """A language's name in English and in the languages of the corpus."""
    language = codes.parse(code)
    readers = [codes.base(reader) for reader in ("en", *languages) if codes.parse(reader)]
    return {language.language_name(reader).casefold() for reader in readers} if language else set()


def _only(indices: list[int]) -> int | None:
    return indices[0] if len(indices) == 1 else None


def missing_columns(where: str, names: Sequence[str], languages: Sequence[str]) -> CorpusError:
    shown = ", ".join(repr(name[:40]) for name in names[:12])
    example = ", ".join(f"{language}: {number}" for number, language in enumerate(languages, 1))
    return CorpusError(
        f"{where}: cannot find a column for {'each of ' if len(languages) > 1 else ''}"
        f"{' and '.join(languages)} among {shown}. Name the columns by their language codes, "
        f"or set `columns` to their names or numbers, as in `columns: {{{example}}}`."
    )
