"""The one place where our training settings become `Seq2SeqTrainingArguments`."""

import os
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import torch
lazy from transformers import Seq2SeqTrainingArguments

from bt_hf.errors import RecipeError, RunError
from bt_hf.ranks import Ranks
from bt_hf.recipe import TrainSettings
from bt_hf.training.internals import cpu_has_bf16, use_one_gpu
from bt_hf.training.plan import Plan
lazy from bt_hf.training.trackers import require_trackers

# What would be ignored or would break resuming if passed through, and the setting to use instead.
_OURS = {
    "max_steps": "train.max_steps",
    "num_train_epochs": "train.epochs",
    "learning_rate": "train.learning_rate",
    "warmup_steps": "train.warmup",
    "label_smoothing_factor": "train.label_smoothing",
    "output_dir": "output",
    "push_to_hub": "publish.to",
    **dict.fromkeys(["seed", "data_seed"], "seed"),
    **dict.fromkeys(["bf16", "fp16"], "train.precision"),
    **dict.fromkeys(
        ["per_device_train_batch_size", "gradient_accumulation_steps", "auto_find_batch_size"],
        "train.batch_tokens",
    ),
    **dict.fromkeys(
        ["save_strategy", "save_steps", "save_total_limit", "save_only_model", "eval_strategy", "eval_steps"],
        "train.check_every",
    ),
    **dict.fromkeys(["load_best_model_at_end", "metric_for_best_model", "eval_on_start"], "data.dev"),
}


def check_passed_arguments(settings: TrainSettings, ranks: Ranks, folder: Path) -> None:
    """Refuse at the start of a run what the Trainer would refuse after the back-translation."""
    if not settings.arguments and settings.precision == "auto" and ranks.count == 1:
        return  # there is nothing to refuse, and asking the Trainer means seconds of imports
    known = [field.name for field in fields(Seq2SeqTrainingArguments)]
    for name in settings.arguments:
        if name in _OURS:
            raise RecipeError(f"`train.arguments.{name}` is set by bt_hf. Use `{_OURS[name]}`.")
        if name not in known:
            hint = "".join(f" Did you mean `{near}`?" for near in get_close_matches(name, known, n=1))
            raise RecipeError(f"`train.arguments.{name}` is not one of Seq2SeqTrainingArguments.{hint}")
    require_trackers(_with_passed({}, settings.arguments, _precision(settings.precision, {}, ranks), ranks, folder))


def training_arguments(
    plan: Plan, config: dict[str, Any], ranks: Ranks, folder: Path, seed: int
) -> Seq2SeqTrainingArguments:
    schedule = {
        "max_steps": plan.steps,
        "learning_rate": plan.learning_rate,
        "warmup_steps": round(plan.warmup * plan.steps),
        "seed": seed,
    }
    return _with_passed(schedule, plan.arguments, _precision(plan.precision, config, ranks), ranks, folder)


def _with_passed(
    schedule: dict[str, Any], passed: dict[str, Any], precision: str, ranks: Ranks, folder: Path
) -> Seq2SeqTrainingArguments:
    # The launcher's choice, or an earlier training's, would otherwise override the recipe's.
    os.environ["ACCELERATE_MIXED_PRECISION"] = {"fp32": "no"}.get(precision, precision)
    ours: dict[str, Any] = {
        "output_dir": str(folder),
        "adam_beta2": 0.98,
        "bf16": precision == "bf16",
        "fp16": precision == "fp16",
        "use_cpu": ranks.gpu is None,
        "ddp_backend": "gloo" if ranks.count > 1 and ranks.gpu is None else None,
        "ddp_find_unused_parameters": False,
        "save_strategy": "no",  # our callback asks for checkpoints and logs
        "logging_strategy": "no",
        "logging_nan_inf_filter": False,
        "ignore_data_skip": True,  # the trainer's own loader starts from the right step
        "disable_tqdm": True,
    }
    try:
        arguments = Seq2SeqTrainingArguments(**ours | schedule | passed)
    except (ValueError, TypeError) as error:
        raise RecipeError(f"`train.arguments` or `train.precision`: {error}") from error
    if arguments.world_size != ranks.count:
        raise RunError(
            f"{ranks.count} ranks were launched, but the Trainer sees {arguments.world_size}, so each would train "
            "a model of its own. Remove `use_cpu` from `train.arguments`, and launch with `--multi_gpu`."
        )
    use_one_gpu(arguments)
    return arguments


def _precision(wanted: str, config: dict[str, Any], ranks: Ranks) -> str:
    if wanted == "fp16" and ranks.gpu is None:
        raise RecipeError("`train.precision: fp16` needs a GPU. Use `auto`.")
    return default_precision(config, ranks) if wanted == "auto" else wanted


def default_precision(config: dict[str, Any], ranks: Ranks) -> str:
    if ranks.gpu is None:
        return "bf16" if cpu_has_bf16() else "fp32"
    if torch.cuda.is_bf16_supported(including_emulation=False):
        return "bf16"
    return "fp32" if "t5" in config.get("model_type", "") else "fp16"  # T5 overflows float16
