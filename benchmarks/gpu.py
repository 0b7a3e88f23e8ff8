"""On a GPU, with no downloads: beam 5 against half-precision `generate`, and training against the bf16 trainer."""

import sys
import time
from pathlib import Path

import numpy as np

from benchmarks import decoding, peers, shape, training
from benchmarks.measuring import heading, measure_call, returned, row

SENTENCES = 20_000


def best_generate(model: str) -> float:
    """Sentences a second at whichever batch size is fastest."""
    import torch

    tokenizer, network = peers.load(model)
    network, speeds = network.half().cuda(), []
    for batch_size in (32, 32, 128, 512, 1024):  # the first only warms up
        lines = shape.sentences("source", np.full(3 * batch_size, decoding.LENGTH - 1))
        started = time.perf_counter()
        try:
            peers.generate(tokenizer, network, lines, batch_size, decoding.LENGTH)
        except torch.OutOfMemoryError:
            break
        speeds.append(len(lines) / (time.perf_counter() - started))
    return max(speeds)


def main(folder: Path) -> None:
    import torch

    if not torch.cuda.is_available():
        sys.exit("torch sees no GPU.")
    model = shape.save_model(folder / "model")
    measure_call(decoding.ours, model, 0, 1)  # converts
    theirs, ours = (
        returned(measure_call(best_generate, model)),
        returned(measure_call(decoding.ours, model, 0, SENTENCES)),
    )
    heading(torch.cuda.get_device_name(), "Sentences a second", "Against the peer")
    row("generate, float16", theirs, "")
    row("bt_hf", ours, ours / theirs)
    print()
    stock = {"max_steps": 35, "bf16": True}
    training.compare_at_shape(
        folder,
        {
            "Seq2SeqTrainer, bf16, batches of 256": (
                training.stock_at_shape,
                stock | {"per_device_train_batch_size": 256},
            ),
            "Seq2SeqTrainer, bf16": (training.stock_at_shape, stock),
            "bt_hf, 16,384 tokens a step": (training.ours_at_shape, {"max_steps": 35, "batch_tokens": 16_384}),
        },
    )
