"""How rich each method's sources are. All translate dev's targets, so that they say what its human sources say."""

from functools import partial
from pathlib import Path
from typing import Any

from bt_hf.corpus import spread
from bt_hf.corpus.shards import Text
from bt_hf.evaluation.richness import richness
from bt_hf.evaluation.scores import Richness
from bt_hf.files import digest_of
from bt_hf.models import FILLER
from bt_hf.pipeline.direction import Direction
from bt_hf.pipeline.results import DEV, START
from bt_hf.pipeline.starting import Data
from bt_hf.pipeline.store import Step
from bt_hf.pipeline.studies.results import HUMAN
from bt_hf.pipeline.studies.variants import Variant
from bt_hf.recipe import Recipe
from bt_hf.synthesis.noise import noised_text
from bt_hf.synthesis.search import search_of
lazy from bt_hf.models.causal import CausalModel

_REAL_LINES = 200_000  # of each text that stands for the source language
_BLANK = "\N{WHITE SQUARE}"  # one token and no word, as the filler is in training


def real_source_text(data: Data, given: Recipe) -> list[Text]:
    """The bitext, and the monolingual text in the source language if the user has any."""
    assert data.bitext, "a study has one"
    language, sources = given.source, given.monolingual(given.source)
    extra = [data.corpora.cleaned(f"monolingual {language}", sources, [language], [], _REAL_LINES)] if sources else []
    return [data.bitext, *extra]


def richness_of_methods(
    variants: list[Variant], backward: Direction, real: list[Text], language_model: CausalModel | None
) -> dict[str, Richness]:
    evaluator, model, language = backward.evaluator, backward.trainable(START), backward.target
    store, dev = evaluator.store, evaluator.sets[DEV]
    texts = {HUMAN: dev.table[language].to_pylist()}
    for variant in variants:
        if variant.recipe.needs_backward:
            settings, subwords, seed = variant.recipe.generate, model.tokenizer.target_subwords, variant.recipe.seed
            search, name = search_of(settings, model)
            lines = evaluator.translate(model, f"{name} search", dev, DEV, search)
            if settings.adds_noise:
                pairs = zip(lines, dev.table[backward.source].to_pylist(), strict=True)
                lines = [noised_text(*pair, subwords, language, seed).replace(FILLER, _BLANK) for pair in pairs]
            texts[variant.name] = lines

    def measure(_: Path) -> dict[str, Any]:
        known = [
            line for text in real for line in spread(text.table.select([language]), _REAL_LINES)[language].to_pylist()
        ]
        score = partial(language_model.log_probability, gpu=store.ranks.gpu) if language_model else None
        return {name: found.model_dump() for name, found in richness(texts, known, language, score).items()}

    inputs = [digest_of(texts), [text.digest for text in real], language, language_model and language_model.digest]
    stage = store.stage(Step("richness", "Measuring the richness of the sources", inputs), measure)
    return {name: Richness(**figures) for name, figures in stage.result.items()}
