"""What is shared on the Hub, and under which licence."""

import re
from typing import Literal

from pydantic import field_validator

from bt_hf.recipe.settings import Settings

CORPUS_SUFFIX = "-synthetic"
LICENSE_ID = re.compile(r"[a-z0-9][a-z0-9.+_-]*")
REPO_ID = re.compile(r"(?!.*(--|\.\.|\.git$))\w([\w.-]*\w)?/\w([\w.-]*\w)?", re.ASCII)
_LONGEST_NAME = 96 - len(CORPUS_SUFFIX)

Part = Literal["model", "corpus"]


class PublishSettings(Settings):
    to: str | None = None
    public: bool = False
    only: Part | None = None
    corpus_license: str | None = None
    overwrite: bool = False

    @field_validator("to")
    @classmethod
    def _check_name(cls, name: str | None) -> str | None:
        if name is not None and not (REPO_ID.fullmatch(name) and len(name.partition("/")[2]) <= _LONGEST_NAME):
            raise ValueError(
                f"`{name}` is not OWNER/NAME. Use letters, digits, `_`, and single `-` or `.` between them, "
                f"up to {_LONGEST_NAME} characters in NAME."
            )
        return name

    @field_validator("corpus_license")
    @classmethod
    def _check_license(cls, name: str | None) -> str | None:
        if name is not None and not LICENSE_ID.fullmatch(name.lower()):
            raise ValueError(f"`{name}` is not a licence's id on the Hub, such as cc-by-4.0, cc0-1.0 or other.")
        return name and name.lower()
