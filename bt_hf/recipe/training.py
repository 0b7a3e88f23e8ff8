"""How models are trained. A setting left at None is worked out from the model and the data."""

from typing import Any, Literal

from pydantic import Field, model_validator

from bt_hf.recipe.settings import Settings


class TrainSettings(Settings):
    max_steps: int | None = Field(None, ge=1)
    epochs: float | None = Field(None, gt=0)
    batch_tokens: int | None = Field(None, ge=16)
    learning_rate: float | None = Field(None, gt=0)
    warmup: float = Field(0.1, ge=0, lt=1)
    label_smoothing: float = Field(0.1, ge=0, lt=1)
    dropout: float | None = Field(None, ge=0, lt=1)
    real_share: float | None = Field(None, ge=0, lt=1)
    real_finish: float | None = Field(None, ge=0, lt=1)
    check_every: int | None = Field(None, ge=1)
    patience: int = Field(3, ge=0)
    average: int = Field(3, ge=1)
    specialist: bool = False
    max_general_drop: float = Field(1.0, ge=0)
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    arguments: dict[str, Any] = {}

    @model_validator(mode="after")
    def _check_length(self) -> TrainSettings:
        if self.max_steps and self.epochs:
            raise ValueError("give `max_steps` or `epochs`, not both. Set the other one to null.")
        return self


class ScratchSettings(Settings):
    """The first training of a `scratch` model, on the bitext alone."""

    size: Literal["auto", "tiny", "small", "base", "big"] = "auto"
    vocabulary: int | None = Field(None, ge=32)
    max_steps: int | None = Field(None, ge=1)
    batch_tokens: int | None = Field(None, ge=16)
    learning_rate: float | None = Field(None, gt=0)
