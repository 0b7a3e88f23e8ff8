"""Telling a model which way to translate, and refusing one that says it cannot."""

import re
from collections.abc import Container, Sequence
from typing import Any

from bt_hf.errors import ModelError
from bt_hf.recipe import languages


def require_declared_languages(declared: Sequence[str | None], wanted: Sequence[str | None]) -> None:
    """Compare a Marian's source and target with ours. It may declare a list, `fr+it`, or a family."""
    for codes, language in zip(declared, wanted, strict=True):
        listed = (codes or "").split("+")
        contradicts = (
            languages.is_single_language(code) and not languages.includes(code, language or code) for code in listed
        )
        if all(contradicts):
            raise ModelError(f"it translates {declared[0]} to {declared[1]}. Check the direction, or name another.")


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
        listed = ", ".join(known[:40]) + (", ..." if len(known) > 40 else "")
        raise ModelError(f"it has no code for `{language}`. Its codes: {listed}.")
    if len(matches) > 1:
        raise ModelError(
            f"`{language}` could be {' or '.join(matches)}. Give one of these as the language, or as the prefix."
        )
    return matches[0]


def t5_prefix(config: dict[str, Any], pieces: Container[str], source: str, target: str) -> str:
    if (madlad_code := f"<2{languages.base(target)}>") in pieces:
        return madlad_code
    prefixes = {
        (match[1], match[2]): task.get("prefix", "")
        for name, task in (config.get("task_specific_params") or {}).items()
        if (match := re.fullmatch(r"translation_(\w+)_to_(\w+)", name))
    }
    direction = languages.base(source), languages.base(target)
    if direction in prefixes:
        return prefixes[direction]
    # Flan-T5, told apart by its gated layers, carries the first T5's list along but follows any instruction.
    if prefixes and config.get("feed_forward_proj", "relu") == "relu":
        listed = ", ".join(f"{first} to {second}" for first, second in prefixes)
        raise ModelError(f"it translates {listed}. Check the direction, or give a prefix of your own.")
    return f"translate {languages.english_name(direction[0])} to {languages.english_name(direction[1])}: "
