"""Memory as the corpus grows: generation at ten times the size, and training on 10 million pairs."""

from functools import partial
from pathlib import Path

import pyarrow as pa

from benchmarks.measuring import BT_HF, heading, lines_of, measure, measure_call, row, shared

PAIRS = 10_000_000


def first_steps(output: str) -> None:
    """Tokenize and mix all the pairs, and take the first few steps."""
    from bt_hf.corpus.shards import Origin, Text
    from bt_hf.models import resolve_model
    from bt_hf.pipeline.evaluator import Evaluator
    from bt_hf.pipeline.fine_tuning import fine_tune
    from bt_hf.pipeline.store import Store
    from bt_hf.ranks import join_ranks
    from bt_hf.training.examples import Corpus
    from bt_hf.training.plan import make_plan
    from tests.fitting import recipe_with

    store, recipe = Store(Path(output, "stages"), join_ranks()), recipe_with(epochs=1e-4)
    model = resolve_model(str(shared("models/captions-en-de")), "en", "de")
    sides = {code: lines_of(shared(f"data/captions/bitext.{code}")) for code in ("en", "de")}
    firsts = range(0, PAIRS, len(sides["en"]))
    shards = tuple(store.shard_of(pa.table({"row_id": range(n, n + firsts.step), **sides}), Origin()) for n in firsts)
    tenth = len(shards) // 10
    mix = [Corpus(Text(shards[:tenth]), "real"), Corpus(Text(shards[tenth:]), "synthetic", tag=True)]
    plan_for = partial(make_plan, recipe, "round", model, 1, "none")
    fine_tune(Evaluator(store, recipe, "en", "de"), "round 1", model, mix, plan_for, 1)


def main(folder: Path) -> None:
    heading("Work", "Seconds", "Peak MB")
    for lines in (12_000, 120_000):
        options = ["--model", shared("models/captions-de-en"), "--from", "de", "--to", "en", "--max-sentences", lines]
        measured = measure(
            *BT_HF, "generate", shared("data/captions/mono.de.gz"), *options, "--output", folder / str(lines)
        )
        row(f"generate, {lines:,} captions", measured.seconds, measured.megabytes)

    measured = measure_call(first_steps, folder / "training")
    row(f"first steps on {PAIRS:,} pairs", measured.seconds, measured.megabytes)
