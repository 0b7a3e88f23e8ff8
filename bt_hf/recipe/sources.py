"""Where text comes from, and how it is cleaned."""

import os
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt, field_validator

from bt_hf.recipe.settings import Settings

Format = Literal["text", "sgml", "tsv", "csv", "xlsx", "jsonl", "parquet", "tmx", "xliff", "po", "xml"]


class Source(Settings):
    """One corpus: a file, a prefix, a glob, `hf://datasets/OWNER/NAME[@revision]`, or `-` for stdin."""

    path: str
    format: Format | None = None
    encoding: str = "utf-8"
    columns: dict[str, PositiveInt | str] = {}
    header: bool | None = None
    quoted: bool | None = None
    sheet: str | None = None
    config: str | None = None
    split: str | None = None
    check_language: bool = True
    check_text: bool = True
    weight: float = Field(1.0, gt=0)

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError:
            raise ValueError(f"`{name}` is not a text encoding. Try utf-8, utf-16 or cp1252.") from None
        return name


class ParallelFiles(Source):
    """Two files that follow each other in a list of sources, and hold one language each."""

    second: Source


def as_source_list(given: Any) -> list[Any]:
    """One source or a list of them, each a path or a mapping, as a list of mappings."""
    listed = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return [{"path": os.fspath(item)} if isinstance(item, str | os.PathLike) else item for item in listed]


Sources = Annotated[list[Source], BeforeValidator(as_source_list)]


class CleanSettings(Settings):
    """Which rules apply. Overlap with dev and test, and lines too long for the model, always go."""

    split_sentences: bool = True
    duplicates: bool = True
    language: bool = True
    non_text: bool = True
    mismatched: bool = True
    max_dropped: float = Field(0.5, ge=0, le=1)
