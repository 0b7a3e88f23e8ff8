"""The YAML at the top of a card, which the Hub and `load_dataset` read."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from huggingface_hub import DatasetCardData, EvalResult, ModelCardData

from bt_hf.evaluation.scores import METRIC_NAMES
from bt_hf.files import digest_of
from bt_hf.hub.credit import Credit
from bt_hf.hub.privacy import hub_datasets, on_hub, public_set_names
from bt_hf.pipeline.results import DEV, CorpusRecord, DirectionRecord, Generated, Results
from bt_hf.recipe import Recipe, Source, languages
from bt_hf.synthesis.dataset import FILES, OUR_TAG

_TAGS = ["back-translation", OUR_TAG]
_SIZES = ["n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M", "100M<n<1B", "1B<n<10B"]


def model_metadata(
    direction: DirectionRecord, system: str, recipe: Recipe, credit: Credit, name: str, datasets: list[str]
) -> ModelCardData:
    results = list(_eval_results(direction, system, recipe))
    return ModelCardData(
        **_languages([direction.source, direction.target]),
        **{key: _unwrapped(value) for key, value in vars(credit).items()},
        library_name="transformers",
        pipeline_tag="translation",
        tags=_TAGS,
        datasets=datasets or None,
        metrics=["bleu", "chrf"] if results else None,
        model_name=name if results else None,
        eval_results=results or None,
    )


def corpus_metadata(results: Generated, license_id: str | None, sources: list[Source]) -> DatasetCardData:
    default = default_corpus(results)
    marks = [results.generate.adds_noise, results.generate.adds_tag, results.seed]  # they decide `training_source`
    digits = len(str(sum(corpus.counts.kept for corpus in results.corpora)))
    return DatasetCardData(
        **_languages([default.source, default.target]),
        license=license_id,
        language_creators=["found", "machine-generated"],
        multilinguality="translation",
        size_categories=[_SIZES[max(digits - 3, 0)]],
        source_datasets=hub_datasets(sources) or None,
        task_categories=["translation"],
        tags=["synthetic", *_TAGS],
        configs=[
            {
                "config_name": corpus.config,
                # `load_dataset` keys its cache on the folder's name and these configs, and not on the files.
                "description": f"Content {digest_of([corpus.digest, marks])}",
                "data_files": [{"split": "train", "path": f"{corpus.config}/{FILES}"}],
            }
            | ({"default": True} if corpus is default else {})
            for corpus in results.corpora
        ],
    )


def default_corpus(results: Generated) -> CorpusRecord:
    """The corpus that trained the kept forward model, or else the last one made for that direction."""
    if not isinstance(results, Results):
        return results.corpora[-1]
    forward = results.forward
    return max(
        results.corpora,
        key=lambda corpus: (corpus.source == forward.source, f"round {corpus.round}" == forward.chosen, corpus.round),
    )


def _eval_results(direction: DirectionRecord, system: str, recipe: Recipe) -> Iterator[EvalResult]:
    """Dev chose the model, so it stands in only when there is no test set. A round trip never does."""
    names = public_set_names(recipe.data.test) or ({} if direction.evidence == "round trip" else {DEV: DEV})
    for number, name in enumerate(filter(direction.scores.__contains__, names), 1):
        for metric, score in direction.scores[name][system].items():
            yield EvalResult(
                task_type="translation",
                task_name=f"Translation, {direction.source} to {direction.target}",
                dataset_name=names[name],
                **_test_dataset(recipe.data.test.get(name, []), number),
                metric_type=metric.removesuffix("++"),  # the Hub's chrf, with a word order
                metric_name=METRIC_NAMES[metric],
                metric_value=round(score.score, 2),
                metric_args={"signature": score.signature},
            )


def _test_dataset(sources: list[Source], number: int) -> dict[str, Any]:
    if len(sources) != 1 or not (found := on_hub(sources[0].path)):
        return {"dataset_type": f"local-{number}"}
    parts = {"dataset_config": sources[0].config, "dataset_split": sources[0].split}
    return {"dataset_type": found[0], "dataset_revision": found[1], **parts}


def _languages(codes: Sequence[str]) -> dict[str, Any]:
    """The Hub takes only bare ISO 639 codes as `language`, and the rest as `language_bcp47`."""
    bare = [code for code in dict.fromkeys(map(languages.base, codes)) if re.fullmatch("[a-z]{2,3}", code)]
    varieties = [str(parsed) for code in codes if "-" in str(parsed := languages.parse(code))]
    return {"language": bare or None, "language_bcp47": varieties or None}


def _unwrapped(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value or None
