"""The base of every group of settings."""

from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, model_validator


class Settings(BaseModel):
    """Immutable, and strict about unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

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
        return {key: value for key, value in given.items() if value is not None}  # null is the default
