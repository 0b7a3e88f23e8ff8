"""TensorBoard and the other trackers of `train.arguments.report_to`."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from transformers import Seq2SeqTrainingArguments
from transformers.integrations import get_reporting_integration_callbacks

from bt_hf.errors import RecipeError
from bt_hf.ranks import Ranks

_FOLDER_VARIABLES = ("TENSORBOARD_LOGGING_DIR", "WANDB_DIR")
_CODECARBON_FILE = "emissions.csv"  # it is always written beside the checkpoints


def require_trackers(arguments: Seq2SeqTrainingArguments) -> None:
    try:
        for tracker in get_reporting_integration_callbacks(arguments.report_to):
            tracker()
    except (RuntimeError, ValueError, ImportError) as error:
        raise RecipeError(f"`train.arguments.report_to`: {error}") from error


@contextmanager
def tracking_into(logs: Path, arguments: Seq2SeqTrainingArguments, ranks: Ranks) -> Iterator[None]:
    """By default trackers write beside the checkpoints, which are deleted. A folder that the user set is kept."""
    unset = [name for name in _FOLDER_VARIABLES if name not in os.environ] if arguments.report_to else []
    if unset:
        logs.mkdir(parents=True, exist_ok=True)
    os.environ.update(dict.fromkeys(unset, str(logs)))
    try:
        yield
    finally:
        for name in unset:
            del os.environ[name]
    if ranks.is_main and (emissions := Path(arguments.output_dir, _CODECARBON_FILE)).exists():
        shutil.move(emissions, logs / _CODECARBON_FILE)
