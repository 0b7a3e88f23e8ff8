"""The cards of a model and of a synthetic corpus, made from a run's results."""

from bt_hf.pipeline.results import DirectionRecord, Generated, Results
from bt_hf.recipe import Recipe, to_yaml


def model_card(direction: DirectionRecord, results: Results, recipe: Recipe) -> str:
    metadata = {"language": [direction.source, direction.target], "pipeline_tag": "translation"}
    return f"---\n{to_yaml(metadata)}---\n\n{results.verdict}\n"


def corpus_card(results: Generated, recipe: Recipe | None) -> str:
    configs = [
        {"config_name": corpus.config, "data_files": f"{corpus.config}/train-*.parquet"}
        | ({"default": True} if corpus is results.corpora[-1] else {})
        for corpus in results.corpora
    ]
    return f"---\n{to_yaml({'configs': configs})}---\n"
