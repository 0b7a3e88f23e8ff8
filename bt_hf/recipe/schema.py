"""The recipe: everything that decides a run's result, and nothing about hardware."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from bt_hf.recipe import languages
from bt_hf.recipe.generation import GenerateSettings
from bt_hf.recipe.publishing import PublishSettings
from bt_hf.recipe.settings import Settings, as_list
from bt_hf.recipe.sources import CleanSettings, Source, Sources
from bt_hf.recipe.studies import StudySettings
from bt_hf.recipe.training import ScratchSettings, TrainSettings
from bt_hf.recipe.translators import NameOrSettings

SCRATCH = "scratch"

LanguageCode = Annotated[str, StringConstraints(pattern=r"^[A-Za-z]{2,8}([-_][A-Za-z0-9]{1,8})*$")]


def as_named_sources(given: Any) -> dict[Any, Any]:
    """A test set given without a name is called `test`. YAML reads a name such as 2023 as a number."""
    if isinstance(given, dict) and "path" not in given:
        return {str(name): sources for name, sources in given.items()}
    return {"test": given} if given else {}


class DataSettings(Settings):
    monolingual: dict[LanguageCode, Sources] = {}
    bitext: Sources = []
    dev: Literal["none"] | Sources = Field([], union_mode="left_to_right")
    general_dev: Sources = []
    test: Annotated[dict[str, Sources], BeforeValidator(as_named_sources)] = {}
    synthetic: Sources = []


class Recipe(Settings):
    source: LanguageCode
    target: LanguageCode
    output: Path
    forward: str | None = None
    backward: NameOrSettings | None = None
    forward_prefix: str | None = None
    backward_prefix: str | None = None
    new_languages: Annotated[list[LanguageCode], BeforeValidator(as_list)] = []
    data: DataSettings
    clean: CleanSettings = Field(default_factory=CleanSettings)
    generate: GenerateSettings = Field(default_factory=GenerateSettings)
    train: TrainSettings = Field(default_factory=TrainSettings)
    scratch: ScratchSettings = Field(default_factory=ScratchSettings)
    publish: PublishSettings = Field(default_factory=PublishSettings)
    study: StudySettings = Field(default_factory=StudySettings)
    rounds: int = Field(1, ge=0)
    control: bool = False
    metric: Annotated[Literal["bleu", "chrf", "chrf++"], BeforeValidator(lambda name: str(name).lower())] = "bleu"
    seed: int = Field(1, ge=0, lt=2**32)

    def monolingual(self, language: str) -> list[Source]:
        """The monolingual text in `source` or `target`, however its key spells the language."""
        pair = (self.source, self.target)
        return [
            source
            for code, sources in self.data.monolingual.items()
            if languages.closest(code, pair)[:1] == [language]
            for source in sources
        ]

    @property
    def is_dual(self) -> bool:
        """Whether both models are trained."""
        return bool(self.rounds and self.monolingual(self.source))

    @property
    def needs_backward(self) -> bool:
        decodes = self.rounds > 0 and self.generate.chosen_search != "none"
        return self.is_dual or (decodes and bool(self.monolingual(self.target)))

    @model_validator(mode="after")
    def _check_languages(self) -> Self:
        if self.source.lower() == self.target.lower():
            raise ValueError(f"`source` and `target` are both `{self.source}`.")
        for code in self.data.monolingual:
            if not languages.closest(code, (self.source, self.target)):
                raise ValueError(f"`data.monolingual.{code}` is neither `{self.source}` nor `{self.target}`.")
        for code in self.new_languages:
            if not languages.closest(code, (self.source, self.target)):
                raise ValueError(f"`new_languages` has `{code}`, which is neither `{self.source}` nor `{self.target}`.")
        if self.rounds and not self.monolingual(self.target) and (self.is_dual or not self.data.synthetic):
            raise ValueError(
                f"back-translation needs text in the target language. Set `data.monolingual.{self.target}`, "
                "or give pairs made earlier as `data.synthetic`."
            )
        return self

    @model_validator(mode="after")
    def _check_rounds(self) -> Self:
        if not self.rounds and not self.control:
            raise ValueError("`rounds: 0` trains nothing. To train on the bitext alone, add `control: true`.")
        if self.rounds > 1 and not self.is_dual:
            raise ValueError(
                f"`rounds: {self.rounds}` needs `data.monolingual.{self.source}` too. Without it the backward "
                "model never improves, so every round would make the same synthetic pairs. To train for "
                "longer on them, raise `train.epochs`."
            )
        if self.is_dual and self.generate.chosen_search == "none":
            raise ValueError(f"`empty-source` trains one model only. Remove `data.monolingual.{self.source}`.")
        return self

    @model_validator(mode="after")
    def _check_bitext(self) -> Self:
        if self.data.dev == "none" and self.data.general_dev:
            raise ValueError("`data.general_dev` limits the choice made on `data.dev`, which is `none`.")
        needs_bitext = {
            "`control`": self.control,
            "a `scratch` model": SCRATCH in (self.forward, self.backward),
            "`new_languages`": bool(self.new_languages),
            "`empty-source`": self.generate.chosen_search == "none",
            "`train.real_finish`": bool(self.train.real_finish),
            "`generate.select: in-domain` without `generate.like`": (
                self.generate.select == "in-domain" and not self.generate.like
            ),
        }
        for feature, used in needs_bitext.items():
            if used and not self.data.bitext:
                raise ValueError(f"{feature} needs `data.bitext`.")
        return self
