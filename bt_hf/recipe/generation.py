"""How synthetic sources are made. A method is a preset over three choices: search, noise and tag."""

from typing import Any, Literal

from pydantic import Field, model_validator

from bt_hf.recipe.settings import Settings
from bt_hf.recipe.sources import Sources

Method = Literal["beam", "greedy", "top-k", "sampling", "beam-noise", "tagged", "empty-source"]
SearchName = Literal["beam", "greedy", "top-k", "sampling", "none"]
Engine = Literal["auto", "ctranslate2", "transformers"]

_BEAM_SIZE = 5
_PRESETS: dict[str, dict[str, Any]] = {
    "beam": {"search": "beam"},
    "greedy": {"search": "greedy"},
    "top-k": {"search": "top-k"},
    "sampling": {"search": "sampling"},
    "beam-noise": {"search": "beam", "noise": True},
    "tagged": {"search": "greedy", "tag": True},
    "empty-source": {"search": "none"},
}


class GenerateSettings(Settings):
    method: Method = "tagged"
    search: SearchName | None = None
    noise: bool | None = None
    tag: bool | None = None
    beam_size: int | None = Field(None, ge=1, le=64)
    top_k: int = Field(10, ge=1)
    max_sentences: int | None = Field(None, ge=1)
    select: Literal["first", "in-domain"] = "first"
    like: Sources = []
    engine: Engine = "auto"
    quantize: bool = True
    shortlist: bool = True
    shard_size: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _check_selection(self) -> GenerateSettings:
        if self.select == "in-domain" and self.max_sentences is None:
            raise ValueError("`select: in-domain` needs `max_sentences`, the number of lines to pick.")
        if self.like and self.select != "in-domain":
            raise ValueError("`like` has an effect only with `select: in-domain`.")
        return self

    @property
    def chosen_search(self) -> SearchName:
        """The default method takes a beam size as a wish for beam search."""
        if self.method == "tagged" and self.beam_size and not self.search:
            return "beam"
        return self.search or _PRESETS[self.method]["search"]

    @property
    def chosen_beam_size(self) -> int:
        return self.beam_size or _BEAM_SIZE

    @property
    def adds_noise(self) -> bool:
        return _PRESETS[self.method].get("noise", False) if self.noise is None else self.noise

    @property
    def adds_tag(self) -> bool:
        return _PRESETS[self.method].get("tag", False) if self.tag is None else self.tag
