"""Checkpoints: recording whole ones, scoring them on dev, stopping early, and keeping few."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel
from tqdm import tqdm
from transformers import TrainerCallback, TrainerControl, TrainerState

from bt_hf.evaluation.scores import METRIC_NAMES, Check, DevScore, best_first
from bt_hf.files import are_intact, digests_under, files_under, flush_to_disk, read_record, remove, write_record
from bt_hf.ranks import Ranks
from bt_hf.training.plan import Plan
from bt_hf.training.trainer import TranslationTrainer, diverged

log = logging.getLogger(__name__)

_HISTORY = "history.json"  # written after a checkpoint, because the Trainer's own files are not written atomically


class History(BaseModel):
    checks: list[Check] = []
    finished: bool = False
    files: dict[str, str] = {}  # the hash of each file that going on would need

    @classmethod
    def kept_in(cls, folder: Path) -> History:
        """What an earlier launch left. If any of that is damaged, training starts again, and ends the same."""
        record = read_record(folder / _HISTORY)
        if record and are_intact(folder, record["files"]):
            return cls(**record)
        if (folder / _HISTORY).exists():
            log.warning("A checkpoint in %s is damaged or missing, so this training starts again.", folder)
            remove(folder / _HISTORY)
        return cls()

    @property
    def step(self) -> int:
        return self.checks[-1].step if self.checks else 0

    @property
    def scores(self) -> dict[int, DevScore]:
        return {check.step: check.dev for check in self.checks if check.dev}

    def best_steps(self, count: int) -> list[int]:
        """Best first, and the later of two equals. With no dev set, the last step is the only choice."""
        return best_first(dict(reversed(self.scores.items())))[:count] or [self.step]

    def save(self, folder: Path, kept: int) -> None:
        """Record the new checkpoint whole, and only the weights of the best earlier ones."""
        last = checkpoint_at(folder, self.step)
        best = {checkpoint_at(folder, step).name for step in self.best_steps(kept)}
        # The Trainer would load fp16's loss scale even on a card that trains in bf16. It is found again in a few steps.
        remove(last / "scaler.pt")
        flush_to_disk(last)
        self.files = {
            name: digest
            for name, digest in self.files.items()
            if Path(name).parts[0] in best and Path(name).name != "optimizer.pt"
        } | digests_under(folder, files_under(last))
        write_record(folder / _HISTORY, self.model_dump())
        self.delete_other_checkpoints(folder)

    def delete_other_checkpoints(self, folder: Path) -> None:
        kept = {folder / name for name in self.files}
        for checkpoint in folder.glob("checkpoint-*"):
            files = set(files_under(checkpoint))
            for path in files - kept if files & kept else [checkpoint]:
                remove(path)


def checkpoint_at(folder: Path, step: int) -> Path:
    return folder / f"checkpoint-{step}"


@dataclass
class Checks(TrainerCallback):
    trainer: TranslationTrainer
    folder: Path
    history: History
    plan: Plan
    score_on_dev: Callable[[Path], DevScore] | None
    ranks: Ranks
    bar: tqdm

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **others: Any) -> None:
        self.bar.update()
        step = state.global_step
        if step % self.plan.check_every == 0 or step == self.plan.steps:
            if not torch.stack([parameter.isfinite().all() for parameter in others["model"].parameters()]).all():
                raise diverged(step, self.plan.learning_rate)
            control.should_log = control.should_save = True

    def on_save(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        history, plan = self.history, self.plan
        self.ranks.wait()
        check, shown = Check(step=state.global_step, loss=state.log_history[-1]["loss"]), ""
        if self.score_on_dev:
            torch.cuda.empty_cache()  # the decoder needs the memory that training is not using now
            check.dev = self.score_on_dev(checkpoint_at(self.folder, check.step))
            self.trainer.log({f"eval_{metric}": points for metric, points in check.dev.points.items()})
            shown = f", dev {METRIC_NAMES[check.dev.metric]} {check.dev.value:.1f}"
        history.checks.append(check)
        log.info("  step %d of %d: loss %.2f%s", check.step, plan.steps, check.loss, shown)

        # Scores often fall while the rate climbs, so patience starts after the warm-up.
        since = max(history.best_steps(1)[0], args.warmup_steps)
        has_stalled = 0 < plan.patience <= sum(later.step > since for later in history.checks)
        history.finished = control.should_training_stop = check.step == plan.steps or has_stalled
        if self.ranks.is_main:
            history.save(self.folder, plan.average)
