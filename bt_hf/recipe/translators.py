"""A language model as a translator: which one, where it runs, and how it is asked."""

from collections.abc import Mapping
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Discriminator, Field, Tag, field_validator, model_validator

from bt_hf.recipe.settings import Settings

KEY_VARIABLE = "BT_HF_API_KEY"


class TranslatorSettings(Settings):
    """A model on an OpenAI-compatible server or, without `server`, a decoder-only model's Hub id or folder."""

    model_config = ConfigDict(hide_input_in_errors=True)  # a refused address may hold a password

    model: str = Field(min_length=1)
    server: str | None = None
    prompt: str | None = None
    chat: bool = True
    concurrency: int = Field(32, ge=1, le=1000)

    @field_validator("server")
    @classmethod
    def _check_address(cls, address: str) -> str:
        if any(mark in address for mark in "@?#"):
            raise ValueError(
                f"the address must have no user, password or query, since recipes are stored. Put the key in "
                f"{KEY_VARIABLE}."
            )
        parts = urlsplit(address)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give the whole address of the API, such as http://localhost:8000/v1.")
        return address.rstrip("/")

    @model_validator(mode="after")
    def _check_prompt(self) -> Self:
        if self.prompt is not None and "{text}" not in self.prompt:
            raise ValueError("`prompt` needs {text}, where the sentence goes. It may also use {source} and {target}.")
        return self


# What the public functions take as a model.
GivenModel = str | Mapping[str, Any] | TranslatorSettings


def _kind(given: Any) -> str:
    return "[mapping]" if isinstance(given, dict | TranslatorSettings) else "[name]"


# Only the form that was given is checked, so an error never repeats a whole mapping. Errors leave out tags in brackets.
NameOrSettings = Annotated[
    Annotated[str, Tag("[name]")] | Annotated[TranslatorSettings, Tag("[mapping]")], Discriminator(_kind)
]
