"""Where text comes from, and how it is cleaned."""

import os
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from bt_hf.recipe.settings import Settings


class Source(Settings):
    """One corpus: a file, a prefix, a glob, `hf://datasets/OWNER/NAME[@revision]`, or `-` for stdin."""

    path: str
    format: str | None = None
    encoding: str = "utf-8"
    columns: dict[str, str | int] = {}
    sheet: str | None = None
    config: str | None = None
    split: str | None = None
    weight: float = Field(1.0, gt=0)


def as_source_list(given: Any) -> list[Any]:
    """One source or a list of them, each a path or a mapping, as a list of mappings."""
    listed = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return [{"path": os.fspath(item)} if isinstance(item, str | os.PathLike) else item for item in listed]


Sources = Annotated[list[Source], BeforeValidator(as_source_list)]


class CleanSettings(Settings):
    split_sentences: bool = True
    duplicates: bool = True
    language: bool = True
    max_dropped: float = Field(0.5, ge=0, le=1)
