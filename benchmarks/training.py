"""Training against the stock Seq2SeqTrainer: speed at opus-mt-de-en's shape, and quality on real weights."""

import json
import time
from pathlib import Path

import pyarrow as pa

from benchmarks import peers, shape
from benchmarks.measuring import BT_HF, heading, lines_of, measure, measure_call, returned, row, shared

PAIRS = 20_000
RATE = 1e-3


def our_training(model: str, languages: tuple[str, str], sides: tuple, folder: Path, **settings: object) -> float:
    from bt_hf.models import resolve_model
    from bt_hf.ranks import join_ranks
    from bt_hf.training.trainer import TranslationTrainer
    from tests.fitting import corpus_of, fit

    steps, step = [], TranslationTrainer.training_step

    def timed(trainer, network, inputs, *rest):
        steps.append((sum(len(batch["answers"]) for batch in inputs["passes"]), time.perf_counter()))
        return step(trainer, network, inputs, *rest)

    TranslationTrainer.training_step = timed
    corpus = corpus_of(pa.table(dict(zip(languages, sides, strict=True))), folder)
    fit(resolve_model(model, *languages), folder, [corpus], ranks=join_ranks(), check_every=10**6, **settings)
    return peers.tokens_a_second(steps)


def ours_at_shape(model: str, output: str, settings: str) -> float:
    return our_training(model, ("xx", "yy"), shape.news_pairs(PAIRS), Path(output), **json.loads(settings))


def stock_at_shape(model: str, output: str, arguments: str) -> float:
    return peers.stock_training(*peers.load(model), *shape.news_pairs(PAIRS // 2), output, **json.loads(arguments))


def captions() -> tuple[list[str], list[str]]:
    return lines_of(shared("data/captions/rest.en")), lines_of(shared("data/captions/rest.de"))


def ours_on_captions(model: str, output: str) -> float:
    return our_training(model, ("en", "de"), captions(), Path(output), epochs=1, learning_rate=RATE)


def stock_on_captions(model: str, output: str) -> float:
    """With our schedule and smoothing, and as many pairs a step, so that only the speed-ups differ."""
    tokenizer, network = peers.load(model)
    for stack in (network.model.encoder, network.model.decoder):
        stack.embed_positions.requires_grad_(False)
    same = {"per_device_train_batch_size": 60, "learning_rate": RATE, "warmup_steps": 0.1, "adam_beta2": 0.98}
    speed = peers.stock_training(tokenizer, network, *captions(), output, label_smoothing_factor=0.1, **same)
    for part in (tokenizer, network):
        part.save_pretrained(Path(output, "model"))
    return speed


def dev_bleu(model: Path) -> str:
    scored = measure(
        *BT_HF, "evaluate", shared("data/captions/dev"), "--model", model, "--from", "en", "--to", "de", "--json"
    )
    return f"{json.loads(scored.output)[str(model)]['bleu']['score']:.2f}"


def compare_at_shape(folder: Path, arms: dict[str, tuple]) -> None:
    """Each arm is a function and its settings. The first is the one to beat."""
    model, baseline = shape.save_model(folder / "shape"), None
    heading("Trainer", "Target tokens a second", "Against the first", "Peak MB")
    for number, (name, (function, settings)) in enumerate(arms.items()):
        measured = measure_call(function, model, folder / str(number), json.dumps(settings))
        baseline = baseline or returned(measured)
        row(name, returned(measured), returned(measured) / baseline, measured.megabytes)


def main(folder: Path) -> None:
    compare_at_shape(
        folder,
        {
            "Seq2SeqTrainer": (stock_at_shape, {"max_steps": 20}),
            "Seq2SeqTrainer, bf16": (stock_at_shape, {"max_steps": 20, "bf16": True, "use_cpu": True}),
            "bt_hf": (ours_at_shape, {"max_steps": 24}),
            "bt_hf, fp32": (ours_at_shape, {"max_steps": 12, "precision": "fp32"}),
        },
    )
    print()
    heading("One epoch of 19,000 captions", "Target tokens a second", "Dev BLEU")
    for name, function in (("Seq2SeqTrainer", stock_on_captions), ("bt_hf", ours_on_captions)):
        measured = measure_call(function, shared("models/captions-en-de"), folder / name)
        row(name, returned(measured), dev_bleu(folder / name / "model"))
