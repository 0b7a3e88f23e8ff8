"""The base of every group of settings."""

import re
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, model_validator

GROUPED_NUMBER = re.compile(r"[1-9]\d{0,2}\.\d{3}")


class GroupedNumber(float):
    """A number such as 100.000, which many people write for a hundred thousand."""


def as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


class Settings(BaseModel):
    """Immutable, and strict about unknown keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if given is None:  # a section with every line commented out
            return {}
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                nearest = get_close_matches(str(key), cls.model_fields, n=1)
                hint = f"Did you mean `{nearest[0]}`?" if nearest else f"Use {', '.join(cls.model_fields)}."
                raise ValueError(f"unknown key `{key}`. {hint}")
            kind = cls.model_fields[key].annotation
            if isinstance(given[key], bool) and bool not in (kind, *get_args(kind)):  # or pydantic takes it for 1
                raise ValueError(f"`{key}` cannot be {str(given[key]).lower()}.")
            for value in as_list(given[key]) if float not in (kind, *get_args(kind)) else ():
                if isinstance(value, GroupedNumber) or (isinstance(value, str) and _is_grouped_count(value, kind)):
                    raise ValueError(f"`{key}` is a whole number. Write {float(value):.3f} without the point.")
        return {key: value for key, value in given.items() if value is not None}  # null is the default


def _is_grouped_count(text: str, kind: Any) -> bool:
    return int in (kind, *get_args(kind)) and bool(GROUPED_NUMBER.fullmatch(text))
