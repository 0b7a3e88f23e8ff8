"""`bt-hf publish`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def publish(
    folder: Annotated[Path, Argument(metavar="RUN", help="The output folder of `run` or `generate`.")],
    to: Annotated[str, Option(metavar="OWNER/NAME", help="The model's name. The corpus is OWNER/NAME-synthetic.")],
) -> None:
    """Upload a run's model and synthetic corpus to the Hugging Face Hub."""
    from bt_hf.api import publishing

    publishing.publish(folder, to)
