"""One training from start to saved model. Called again on the same folder, it goes on where it stopped."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from bt_hf.files import remove, written_aside
from bt_hf.models import Model
from bt_hf.models.network import Network, load_network, quietly, save_network
from bt_hf.models.reserved import save_with_tokens
from bt_hf.progress import progress
from bt_hf.ranks import Ranks
from bt_hf.recipe import TrainSettings
from bt_hf.training.arguments import training_arguments
from bt_hf.training.averaging import averaged
from bt_hf.training.batches import Collator
from bt_hf.training.checkpoints import Checks, DevScore, History, checkpoint_at, prune
from bt_hf.training.cpu import reusing_memory
from bt_hf.training.examples import Corpus, Examples, write_examples
from bt_hf.training.memory import explaining_memory
from bt_hf.training.schedule import plan_schedule
from bt_hf.training.trainer import TranslationTrainer

log = logging.getLogger(__name__)

ScoreModel = Callable[[Model], DevScore]


@quietly()
def train(
    start: Model,
    corpora: Sequence[Corpus],
    settings: TrainSettings,
    seed: int,
    score: ScoreModel | None,
    work: Path,
    output: Path,
    ranks: Ranks,
    stop_early: bool = True,
) -> dict[str, Any]:
    """Save the best checkpoint, or the mean of the best, in `output`, and return a record of the training."""
    tokens = list(dict.fromkeys(token for corpus in corpora for token in corpus.reserved_tokens))
    _once(work / "initial", ranks, lambda folder: save_with_tokens(start, tokens, folder))
    model = start.trained_into(work / "initial", start.name)
    _once(work / "examples", ranks, lambda folder: write_examples(corpora, model, seed, folder))
    examples = Examples(work / "examples", len(corpora))

    network = _load_for_training(model, settings, ranks)
    schedule = plan_schedule(settings, corpora, examples, network, seed)
    history = ranks.on_main(lambda: History.latest(work))
    ranks.on_main(lambda: prune(work, history, settings.average))
    if history.step:
        log.info("  going on from step %d", history.step)
    if not history.finished:
        if ranks.gpu is None:
            torch.set_num_threads(ranks.cores)
        arguments = training_arguments(
            settings, model.config, ranks, work, schedule.steps, schedule.learning_rate, seed
        )
        collator = Collator(examples, model.tokenizer, len(network.get_output_embeddings().weight), ranks)
        with progress("Training", schedule.steps, "steps", initial=history.step) as bar, reusing_memory():
            score_on_dev = (lambda folder: score(model.with_weights(folder))) if score else None
            # A last phase on real pairs is always reached.
            may_stop = stop_early and settings.patience > 0 and not schedule.real_finish
            checks = Checks(work, history, settings, schedule, score_on_dev, may_stop, ranks, bar)
            trainer = TranslationTrainer(network, arguments, settings, schedule, collator, [checks])
            with explaining_memory():
                trainer.train(resume_from_checkpoint=str(checkpoint_at(work, history.step)) if history.step else None)
            trainer.accelerator.free_memory()
            del trainer
    del network

    return {
        "steps": history.step,
        "planned_steps": schedule.steps,
        "batch_tokens": schedule.mix.batch_tokens,
        "learning_rate": schedule.learning_rate,
        "real_share": schedule.real_share,
        "real_finish": schedule.real_finish,
        "too_long": sum(len(corpus.pairs) for corpus in corpora) - len(examples.source_lengths),
        "checks": history.checks,
        "kept_steps": _save_best(model, history, settings.average, score, work, output, ranks),
    }


def _load_for_training(model: Model, settings: TrainSettings, ranks: Ranks) -> Network:
    # A skipped layer would leave DDP waiting for its gradient.
    changes: dict[str, Any] = {key: 0.0 for key in model.config if key.endswith("layerdrop")}
    if settings.dropout is not None:
        changes[model.dropout_key] = settings.dropout
    if ranks.gpu is None:  # on sentence lengths, the CPU's fused attention takes many times as long
        changes["attn_implementation"] = "eager"
    return load_network(model, **changes)


def _save_best(
    model: Model,
    history: History,
    count: int,
    score: ScoreModel | None,
    work: Path,
    output: Path,
    ranks: Ranks,
) -> list[int]:
    def save(steps: list[int]) -> None:
        remove(output)
        save_network(averaged([model.with_weights(checkpoint_at(work, step)) for step in steps]), model, output)

    best = history.best_steps(count)
    ranks.on_main(lambda: save(best))
    if score and len(best) > 1 and score(model.with_weights(output))[:3] < history.score_at(best[0])[:3]:
        best = best[:1]
        ranks.on_main(lambda: save(best))
    return sorted(best)


def _once(folder: Path, ranks: Ranks, write: Callable[[Path], None]) -> None:
    def write_if_missing() -> None:
        if not folder.exists():
            with written_aside(folder) as aside:
                write(aside)

    ranks.on_main(write_if_missing)
