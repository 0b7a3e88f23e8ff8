"""The one place where our training settings become `Seq2SeqTrainingArguments`."""

import os
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import torch
from transformers import Seq2SeqTrainingArguments

from bt_hf.errors import RecipeError, RunError
from bt_hf.ranks import Ranks
from bt_hf.recipe import TrainSettings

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
    known = [field.name for field in fields(Seq2SeqTrainingArguments)]
    for name in settings.arguments:
        if name in _OURS:
            raise RecipeError(f"`train.arguments.{name}` is set by bt_hf. Use `{_OURS[name]}`.")
        if name not in known:
            hint = "".join(f" Did you mean `{near}`?" for near in get_close_matches(name, known, n=1))
            raise RecipeError(f"`train.arguments.{name}` is not one of Seq2SeqTrainingArguments.{hint}")
    training_arguments(settings, {}, ranks, folder, steps=1, learning_rate=1e-4, seed=0)


def training_arguments(
    settings: TrainSettings,
    config: dict[str, Any],
    ranks: Ranks,
    folder: Path,
    steps: int,
    learning_rate: float,
    seed: int,
) -> Seq2SeqTrainingArguments:
    precision = _precision(settings, config, ranks)
    # The launcher's choice, or an earlier training's, would otherwise override the recipe's.
    os.environ["ACCELERATE_MIXED_PRECISION"] = {"fp32": "no"}.get(precision, precision)
    ours: dict[str, Any] = {
        "output_dir": str(folder),
        "max_steps": steps,
        "learning_rate": learning_rate,
        "warmup_steps": round(settings.warmup * steps),
        "adam_beta2": 0.98,
        "seed": seed,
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
        arguments = Seq2SeqTrainingArguments(**ours | settings.arguments)
    except (ValueError, TypeError) as error:
        raise RecipeError(f"`train.arguments` or `train.precision`: {error}") from error
    if arguments.world_size != ranks.count:
        raise RunError(
            f"{ranks.count} ranks were launched, but the Trainer sees {arguments.world_size}, so each would train "
            "a model of its own. Remove `use_cpu` from `train.arguments`, and launch with `--multi_gpu`."
        )
    arguments._n_gpu = min(arguments.n_gpu, 1)  # one GPU a process; the Trainer would fall back on DataParallel
    return arguments


def _precision(settings: TrainSettings, config: dict[str, Any], ranks: Ranks) -> str:
    if settings.precision == "fp16" and ranks.gpu is None:
        raise RecipeError("`train.precision: fp16` needs a GPU. Use `auto`.")
    if settings.precision != "auto":
        return settings.precision
    if ranks.gpu is None:
        return "bf16" if torch.cpu._is_avx512_bf16_supported() else "fp32"
    if torch.cuda.is_bf16_supported(including_emulation=False):
        return "bf16"
    return "fp32" if "t5" in config.get("model_type", "") else "fp16"  # T5 overflows float16
