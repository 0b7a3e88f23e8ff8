"""The deep fusion variant: the bitext alone, with a language model of the monolingual text fused into the start."""

from pathlib import Path
from typing import Any

from bt_hf.corpus import spread
from bt_hf.corpus.shards import Text
from bt_hf.models.deep_fusion import DeepFusion, fuse, trained_language_model
from bt_hf.models.network import load_network, save_network
from bt_hf.pipeline.fine_tuning import extended_for
from bt_hf.pipeline.inputs import Models
from bt_hf.pipeline.results import START, TrainingRecord
from bt_hf.pipeline.rounds import Run
from bt_hf.pipeline.starting import read_parallel_text, start_directions
from bt_hf.pipeline.store import Step, Store
from bt_hf.recipe import Recipe, changed

# The language model trains in one go, on one rank.
_MOST_STEPS, _MOST_LINES = 20_000, 1_000_000


def run_deep_fusion(recipe: Recipe, models: Models, store: Store, text: Text, others: TrainingRecord) -> Run:
    """The language model takes as many steps as the `others`, and then so does the fused model, at their rate."""
    recipe = changed(recipe, train={"learning_rate": others.learning_rate})
    data = read_parallel_text(recipe, models, store)
    run = Run(data, *start_directions(data, models, is_dual=False))
    _, start = extended_for(store, "deep fusion", run.forward.trainable(START), data.real)
    steps = min(others.steps, _MOST_STEPS)

    def build(folder: Path) -> dict[str, Any]:
        network = load_network(start)
        head = network.get_output_embeddings()
        lines = spread(text.table.select([start.target]), _MOST_LINES)[start.target].to_pylist()
        trained = trained_language_model(start.tokenizer, len(head.weight), lines, steps, recipe.seed, store.ranks.gpu)
        fuse(network, DeepFusion(head, trained))
        save_network(network, start, folder / "model")
        return {}

    step = Step(
        "fuse", f"Fitting a language model of {start.target}", [start.identity, text.digest, steps, recipe.seed]
    )
    run.train_control(start.trained_into(store.stage(step, build).folder / "model", start.name))
    return run
