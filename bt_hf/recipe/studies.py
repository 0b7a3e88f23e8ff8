"""What a study varies. A run ignores these settings."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from bt_hf.recipe.settings import Settings, as_list
from bt_hf.recipe.sources import Sources

StudyName = Literal["methods", "resources", "real-vs-synthetic"]
Counts = Annotated[list[PositiveInt], BeforeValidator(as_list)]


class StudySettings(Settings):
    seeds: int = Field(1, ge=1, le=100)
    other_dev: Sources = []
    language_model: str | None = None
    sizes: Counts = []
    base: PositiveInt | None = None
    amounts: Counts = []
