"""`bt-hf publish`."""

import os
from dataclasses import dataclass
from typing import Literal

from bt_hf.errors import HubError
from bt_hf.recipe import PublishSettings


@dataclass(frozen=True)
class Published:
    repos: list[str]


def publish(
    run: str | os.PathLike[str],
    to: str,
    *,
    public: bool = False,
    only: Literal["model", "corpus"] | None = None,
    corpus_license: str | None = None,
    overwrite: bool = False,
    dry_run: bool = False,
) -> Published:
    """Upload the model to `to`, which is OWNER/NAME, and the corpus to OWNER/NAME-synthetic."""
    raise HubError("Publishing is not built yet.")


def check_before_run(settings: PublishSettings) -> None:
    """Refuse now what would be refused when the run has finished."""
    raise HubError("Publishing is not built yet.")
