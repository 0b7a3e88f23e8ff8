"""Memory as the corpus grows: generation at ten times the size, and training on 10 million pairs."""

from pathlib import Path

import pyarrow as pa

from benchmarks.measuring import BT_HF, heading, lines_of, measure, measure_call, row, shared

PAIRS = 10_000_000


def first_steps(pairs: str, output: str) -> None:
    """Tokenize and mix all the pairs, and take the first few steps."""
    from bt_hf.corpus import open_arrow
    from bt_hf.models import resolve_model
    from bt_hf.ranks import join_ranks
    from bt_hf.recipe import TrainSettings
    from bt_hf.training.examples import Corpus
    from bt_hf.training.fitting import train

    table, model = open_arrow(Path(pairs)), resolve_model(str(shared("models/captions-en-de")), "en", "de")
    corpora = [Corpus(table[: PAIRS // 10], "real"), Corpus(table[PAIRS // 10 :], "synthetic", tag=True)]
    train(
        model, corpora, TrainSettings(epochs=1e-4), 1, None, Path(output, "work"), Path(output, "model"), join_ranks()
    )


def main(folder: Path) -> None:
    from bt_hf.corpus import write_arrow

    heading("Work", "Seconds", "Peak MB")
    for lines in (12_000, 120_000):
        options = ["--model", shared("models/captions-de-en"), "--from", "de", "--to", "en", "--max-sentences", lines]
        measured = measure(
            *BT_HF, "generate", shared("data/captions/mono.de.gz"), *options, "--output", folder / str(lines)
        )
        row(f"generate, {lines:,} captions", measured.seconds, measured.megabytes)

    sides = {code: lines_of(shared(f"data/captions/bitext.{code}")) for code in ("en", "de")}
    batch = pa.record_batch({"row_id": range(10_000), **sides})
    write_arrow([batch] * (PAIRS // len(batch)), folder / "pairs.arrow")
    measured = measure_call(first_steps, folder / "pairs.arrow", folder / "training")
    row(f"first steps on {PAIRS:,} pairs", measured.seconds, measured.megabytes)
