"""Telling a model which way to translate, and refusing one that says it cannot."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from bt_hf.errors import ModelError
from bt_hf.recipe import languages

_TO_TEACH = "If the model is to learn {0}, put `new_languages: [{0}]` in a recipe."


@dataclass(frozen=True)
class Request:
    """How a model is asked to translate."""

    source: str
    target: str
    prefix: str | None = None
    new_languages: Sequence[str] = ()

    def is_new(self, language: str) -> bool:
        return any(languages.same_language(language, new) for new in self.new_languages)

    def lacks(self, sources: Iterable[str], targets: Iterable[str]) -> list[str]:
        """The new languages that are not among the model's codes for their side, in their script."""
        sides = (self.source, sources), (self.target, targets)
        return [ours for ours, codes in sides if self.is_new(ours) and not _names(codes, ours)]


def listed(declared: str | None) -> list[str]:
    """A Marian may declare a list of languages, `fr+it`, or a family."""
    return (declared or "").split("+")


def require_declared_languages(declared: Sequence[str | None], wanted: Sequence[str | None]) -> None:
    """Compare a Marian's source and target with ours. None is any language."""
    for codes, language in zip(map(listed, declared), wanted, strict=True):
        if language and all(map(languages.is_single_language, codes)) and not _includes(codes, language):
            raise ModelError(
                f"it translates {declared[0]} to {declared[1]}. Check the direction, or name another model. "
                + _TO_TEACH.format(language)
            )


def marian_code(codes: Sequence[str], target: str) -> str:
    """The `>>xxx<<` code that a model with several targets needs, or nothing."""
    names = [code[2:-2] for code in codes]
    if len(names) <= 1 and not languages.closest(target, names):
        return ""
    return f">>{language_token(names, target)}<<"


def language_token(codes: Sequence[str], language: str) -> str:
    matches = languages.closest(language, codes)
    if not matches:
        known = [code for code in codes if languages.parse(code)]
        shown = ", ".join(known[:40]) + (", ..." if len(known) > 40 else "")
        raise ModelError(f"it has no code for `{language}`. Its codes: {shown}. {_TO_TEACH.format(language)}")
    if len(matches) > 1:
        raise ModelError(
            f"`{language}` could be {' or '.join(matches)}. Give one of these as the language, or as the prefix."
        )
    return matches[0]


def stand_in(codes: Iterable[str], language: str, taken: Collection[str] = ()) -> str:
    """The code from which to learn a language that has none: a near one, or else one in the same script."""
    free = [code for code in codes if code not in taken]
    return min(free, key=lambda code: (languages.distance(language, code), not languages.parse(code)))


def script_suffix(language: str) -> str:
    """What OPUS and MADLAD put after a code: `_Latn` for `sr-Latn`, and nothing for a language's usual script."""
    script = languages.script(language)
    return "" if script == languages.script(languages.base(language)) else f"_{script}"


def t5_direction(config: dict[str, Any], pieces: Iterable[str], request: Request) -> tuple[str, list[str]]:
    """The prefix, and the languages that the model has yet to learn."""
    if codes := [piece[2:-1] for piece in pieces if piece.startswith("<2") and piece.endswith(">")]:  # MADLAD
        lacks = request.lacks([*codes, *(source for source, _ in _t5_tasks(config))], codes)
        if request.prefix is not None:
            return request.prefix, lacks
        if request.target in lacks:
            return f"<2{languages.base(request.target)}{script_suffix(request.target)}>", lacks
        return f"<2{language_token(codes, request.target)}>", lacks

    tasks = _t5_tasks(config)
    direction = languages.base(request.source), languages.base(request.target)
    lacks = [] if direction in tasks else request.lacks([], [])
    if request.prefix is not None:
        return request.prefix, lacks
    if direction in tasks:
        return tasks[direction], lacks
    # Flan-T5, told apart by its gated layers, carries the first T5's list along but follows any instruction.
    if tasks and config.get("feed_forward_proj", "relu") == "relu":
        seen = [language for task in tasks for language in task]
        unknown = [ours for ours in (request.source, request.target) if ours not in lacks and not _includes(seen, ours)]
        if unknown or not lacks:
            shown = ", ".join(f"{first} to {second}" for first, second in tasks)
            raise ModelError(
                f"it translates {shown}. Check the direction, or give a prefix of your own. "
                + _TO_TEACH.format(", ".join(unknown) or request.target)
            )
    return f"translate {languages.english_name(direction[0])} to {languages.english_name(direction[1])}: ", lacks


def t5_task(source: str, target: str) -> str:
    return f"translation_{languages.base(source)}_to_{languages.base(target)}"


def _t5_tasks(config: dict[str, Any]) -> dict[tuple[str, str], str]:
    return {
        (match[1], match[2]): task.get("prefix", "")
        for name, task in (config.get("task_specific_params") or {}).items()
        if (match := re.fullmatch(r"translation_([\w-]+)_to_([\w-]+)", name))
    }


def _names(codes: Iterable[str], language: str) -> bool:
    script = languages.script(language)
    return any(languages.same_language(code, language) and languages.script(code) == script for code in codes)


def _includes(codes: Iterable[str], language: str) -> bool:
    return any(languages.includes(code, language) for code in codes)
