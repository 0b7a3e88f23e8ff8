"""How rich each method's sources are. All translate dev's targets, so that they say what its human sources say."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bt_hf.corpus import spread
from bt_hf.evaluation.richness import richness
from bt_hf.evaluation.scores import Richness
from bt_hf.files import digest_of
from bt_hf.models import FILLER, Model
from bt_hf.pipeline.results import DEV
from bt_hf.pipeline.round import Run
from bt_hf.pipeline.scoring import Scorer
from bt_hf.pipeline.studies.results import HUMAN
from bt_hf.pipeline.studies.variants import Variant
from bt_hf.pipeline.texts import Text
from bt_hf.recipe import Recipe
from bt_hf.synthesis.generation import search_of
from bt_hf.synthesis.noise import noised_text

if TYPE_CHECKING:
    from bt_hf.models.causal import CausalModel

_REAL_LINES = 200_000  # of each text that stands for the source language
_BLANK = "\N{WHITE SQUARE}"  # one token and no word, as the filler is in training


def real_source_text(run: Run, given: Recipe) -> list[Text]:
    """The bitext, and the monolingual text in the source language if the user has any."""
    assert run.bitext, "a study has one"
    language, sources = given.source, given.monolingual(given.source)
    extra = [run.texts.cleaned(f"monolingual {language}", sources, [language], [], _REAL_LINES)] if sources else []
    return [run.bitext, *extra]


def richness_of_methods(
    run: Run, variants: list[Variant], backward: Model, real: list[Text], judge: "CausalModel | None"
) -> dict[str, Richness]:
    recipe, store, dev = run.recipe, run.texts.store, run.texts.held_out[DEV]
    scorer, language = Scorer(store, recipe.generate.engine), recipe.source
    texts = {HUMAN: dev.table[language].to_pylist()}
    for variant in variants:
        if variant.recipe.needs_backward:
            settings = variant.recipe.generate
            made = scorer.translations(backward, f"{settings.chosen_search} search", dev, DEV, search_of(settings))
            lines = made.table["translation"].to_pylist()
            if settings.adds_noise:
                noised = (
                    noised_text(line, backward.tokenizer, language, recipe.seed, n) for n, line in enumerate(lines)
                )
                lines = [line.replace(FILLER, _BLANK) for line in noised]
            texts[variant.name] = lines

    def measure(_: Path) -> dict[str, Any]:
        known = [line for text in real for line in spread(text.table[language], _REAL_LINES)]
        model = partial(judge.log_probability, gpu=store.ranks.gpu) if judge else None
        return {name: found.model_dump() for name, found in richness(texts, known, language, model).items()}

    inputs = [digest_of(texts), [text.digest for text in real], language, judge and judge.digest]
    stage = store.stage("richness", "Measuring the richness of the sources", inputs, measure)
    return {name: Richness(**figures) for name, figures in stage.result.items()}
