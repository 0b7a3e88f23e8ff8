"""Checkpoints: marking whole ones, scoring them on dev, stopping early, and keeping few."""

import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tqdm import tqdm
from transformers import TrainerCallback, TrainerControl, TrainerState

from bt_hf.files import flush_to_disk, read_json, remove, write_json
from bt_hf.ranks import Ranks
from bt_hf.recipe import TrainSettings
from bt_hf.training.schedule import Schedule
from bt_hf.training.trainer import diverged

log = logging.getLogger(__name__)

_MARK = "history.json"  # written last: the Trainer's own files are not written atomically


class DevScore(NamedTuple):
    """Ordered from worse to better."""

    allowed: bool  # false if it lost too much on the general dev set
    bleu: float
    chrf: float
    general_bleu: float | None = None


ScoreOnDev = Callable[[Path], DevScore]


@dataclass
class History:
    checks: list[dict[str, Any]] = field(default_factory=list)
    finished: bool = False

    @classmethod
    def latest(cls, folder: Path) -> "History":
        """The history in the last whole checkpoint."""
        whole = [cls(**read_json(mark)) for mark in folder.glob(f"checkpoint-*/{_MARK}")]
        return max(whole, key=lambda history: history.step, default=cls())

    @property
    def step(self) -> int:
        return self.checks[-1]["step"] if self.checks else 0

    def score_at(self, step: int) -> DevScore:
        check = next(check for check in self.checks if check["step"] == step)
        return DevScore(*(check[name] for name in DevScore._fields))

    def best_steps(self, count: int) -> list[int]:
        """Best first, and the later of two equals. With no dev set, the last step is the only choice."""
        steps = [check["step"] for check in self.checks if "bleu" in check]
        return sorted(steps, key=lambda step: (self.score_at(step)[:3], step))[::-1][:count] or [self.step]


def checkpoint_at(folder: Path, step: int) -> Path:
    return folder / f"checkpoint-{step}"


def prune(folder: Path, history: History, kept: int) -> None:
    """Leave the last checkpoint whole, and only the weights of the best ones."""
    last = checkpoint_at(folder, history.step)
    best = {checkpoint_at(folder, step) for step in history.best_steps(kept)}
    for checkpoint in set(folder.glob("checkpoint-*")) - {last}:
        remove(checkpoint / _MARK)
        remove(checkpoint / "optimizer.pt" if checkpoint in best else checkpoint)


@dataclass
class Checks(TrainerCallback):
    folder: Path
    history: History
    settings: TrainSettings
    schedule: Schedule
    score_on_dev: ScoreOnDev | None
    stop_early: bool
    ranks: Ranks
    bar: tqdm

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **others: Any) -> None:
        self.bar.update()
        step = state.global_step
        if step % self.schedule.check_every == 0 or step == self.schedule.steps:
            if not all(parameter.isfinite().all() for parameter in others["model"].parameters()):
                raise diverged(step, self.schedule.learning_rate)
            control.should_log = control.should_save = True

    def on_save(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        history, checkpoint = self.history, checkpoint_at(self.folder, state.global_step)
        self.ranks.wait()
        check = {"step": state.global_step, "loss": state.log_history[-1]["loss"]}
        if self.score_on_dev:
            torch.cuda.empty_cache()  # the decoder needs the memory that training is not using now
            check |= self.score_on_dev(checkpoint)._asdict()
        history.checks.append(check)
        dev = f", dev BLEU {check['bleu']:.1f}" if self.score_on_dev else ""
        log.info("  step %d of %d: loss %.2f%s", history.step, self.schedule.steps, check["loss"], dev)

        # Scores often fall while the rate climbs, so patience starts after the warm-up.
        since = max(history.best_steps(1)[0], args.warmup_steps)
        stalled = sum(later["step"] > since for later in history.checks) >= self.settings.patience
        history.finished = history.step == self.schedule.steps or (self.stop_early and stalled)
        control.should_training_stop = history.finished
        if self.ranks.is_main:
            flush_to_disk(checkpoint)
            write_json(checkpoint / _MARK, asdict(history))
            prune(self.folder, history, self.settings.average)
