"""Importing `evaluate`, which spends seconds on transformers' pipelines if it finds them."""

import sys
from importlib import import_module
from typing import Any

_needs_pipelines = True  # a user's own program may


def do_without_pipelines() -> None:
    """For a process that runs nothing but bt_hf."""
    global _needs_pipelines
    _needs_pipelines = False


def import_evaluate() -> Any:
    if _needs_pipelines or "transformers" in sys.modules:
        return import_module("evaluate")
    modules: dict[str, Any] = sys.modules
    modules["transformers"] = None  # as if it were not installed
    try:
        return import_module("evaluate")
    finally:
        del modules["transformers"]
