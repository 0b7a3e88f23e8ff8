"""Giving a model the tag and the filler, each as one token."""

from collections.abc import Sequence
from pathlib import Path

from bt_hf.models.model import Model
from bt_hf.models.vocabulary import Additions, save_extended


def save_with_tokens(model: Model, tokens: Sequence[str], folder: Path) -> None:
    save_extended(model, Additions(), tokens, folder)
