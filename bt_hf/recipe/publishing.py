"""What is shared on the Hub, and under which licence."""

from typing import Literal

from pydantic import Field

from bt_hf.recipe.settings import Settings


class PublishSettings(Settings):
    to: str | None = Field(None, pattern=r"^[\w.-]+/[\w.-]+$")
    public: bool = False
    only: Literal["model", "corpus"] | None = None
    corpus_license: str | None = None
    overwrite: bool = False
