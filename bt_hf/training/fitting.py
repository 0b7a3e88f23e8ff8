"""One training from start to saved model. Called again on the same folder, it goes on where it stopped."""

import gc
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch

from bt_hf.evaluation.scores import DevScore, best_first
from bt_hf.files import remove
from bt_hf.models import Model
from bt_hf.models.network import Network, load_network, quietly, save_network, without_cudnn_attention
from bt_hf.progress import progress
from bt_hf.ranks import Ranks
from bt_hf.training.arguments import training_arguments
from bt_hf.training.batches import Collator
from bt_hf.training.checkpoints import Checks, History, checkpoint_at
from bt_hf.training.cpu import reusing_memory
from bt_hf.training.examples import Examples
from bt_hf.training.memory import explaining_memory
from bt_hf.training.mixing import mix_of
from bt_hf.training.plan import Plan
from bt_hf.training.trackers import tracking_into
from bt_hf.training.trainer import TranslationTrainer
from bt_hf.training.weights import averaged

log = logging.getLogger(__name__)

_SMALL_BATCH = 2_048  # tokens

Evaluate = Callable[[Model], DevScore]


class Folders(NamedTuple):
    work: Path  # for checkpoints
    model: Path
    logs: Path  # for TensorBoard and other trackers


@quietly()
def train(
    model: Model, examples: Examples, plan: Plan, seed: int, evaluate: Evaluate | None, folders: Folders, ranks: Ranks
) -> dict[str, Any]:
    """Save the best checkpoint, or the mean of the best, and return the steps taken, checked and kept."""
    history = ranks.on_main(lambda: History.kept_in(folders.work))
    ranks.on_main(lambda: history.delete_other_checkpoints(folders.work))
    if history.step:
        log.info("  going on from step %d", history.step)
    if not history.finished:
        _take_steps(model, examples, plan, seed, evaluate, folders, ranks, history)
        # The Trainer's model is in a reference cycle, and would keep its GPU memory from the decoder.
        gc.collect()
        torch.cuda.empty_cache()
    return {
        "steps": history.step,
        "checks": [check.model_dump() for check in history.checks],
        "kept_steps": _save_best(model, history, plan.average, evaluate, folders, ranks),
    }


def _take_steps(
    model: Model,
    examples: Examples,
    plan: Plan,
    seed: int,
    evaluate: Evaluate | None,
    folders: Folders,
    ranks: Ranks,
    history: History,
) -> None:
    if ranks.gpu is None:
        torch.set_num_threads(ranks.cores)
    network = _load_for_training(model, plan, ranks)
    arguments = training_arguments(plan, model.config, ranks, folders.work, seed)
    mix = mix_of(examples.sizes, plan.real_share, plan.replay_share, plan.batch_tokens, seed)
    sharing = ranks if is_worth_sharing(plan, ranks) else ranks.alone()
    if sharing.count < ranks.count:
        log.info("  a batch of %s tokens is too small to share, so one GPU sets the pace", f"{plan.batch_tokens:,}")
    collator = Collator(examples, model.tokenizer, len(network.get_output_embeddings().weight), sharing)
    score_on_dev = (lambda checkpoint: evaluate(model.with_weights(checkpoint))) if evaluate else None
    with (
        progress("Training", plan.steps, "steps", initial=history.step) as bar,
        tracking_into(folders.logs, arguments, ranks),
        reusing_memory(),
        explaining_memory(),
        without_cudnn_attention(),
    ):
        trainer = TranslationTrainer(network, arguments, plan, mix, collator)
        trainer.add_callback(Checks(trainer, folders.work, history, plan, score_on_dev, ranks, bar))
        trainer.train(resume_from_checkpoint=str(checkpoint_at(folders.work, history.step)) if history.step else None)
        trainer.accelerator.free_memory()


def is_worth_sharing(plan: Plan, ranks: Ranks) -> bool:
    """A GPU takes as long over part of a small batch as over all of it, and exchanging gradients only adds to that.

    Each rank then takes every step whole, and the main rank's checkpoints are the ones that are kept.
    """
    return ranks.gpu is None or plan.batch_tokens > _SMALL_BATCH


def _load_for_training(model: Model, plan: Plan, ranks: Ranks) -> Network:
    # A skipped layer would leave DDP waiting for its gradient.
    changes: dict[str, Any] = {key: 0.0 for key in model.config if key.endswith("layerdrop")}
    if model.dropout_key in model.config:
        changes[model.dropout_key] = plan.dropout
    if ranks.gpu is None:  # on sentence lengths, the CPU's fused attention takes many times as long
        changes["attn_implementation"] = "eager"
    return load_network(model, **changes)


def _save_best(
    model: Model, history: History, count: int, evaluate: Evaluate | None, folders: Folders, ranks: Ranks
) -> list[int]:
    def save(steps: list[int]) -> None:
        remove(folders.model)
        checkpoints = [model.with_weights(checkpoint_at(folders.work, step)) for step in steps]
        save_network(averaged(checkpoints), model, folders.model)

    best = history.best_steps(count)
    ranks.on_main(lambda: save(best))
    if evaluate and len(best) > 1:
        scores = {"mean": evaluate(model.with_weights(folders.model)), "single": history.scores[best[0]]}
        if best_first(scores)[0] == "single":
            best = best[:1]
            ranks.on_main(lambda: save(best))
    return sorted(best)
