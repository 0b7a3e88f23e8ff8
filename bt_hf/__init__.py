"""Back-translation for machine translation on the Hugging Face stack."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bt_hf.api.cleaning import clean
    from bt_hf.api.evaluating import evaluate
    from bt_hf.api.generating import generate
    from bt_hf.api.pruning import prune
    from bt_hf.api.publishing import publish
    from bt_hf.api.reporting import write_report
    from bt_hf.api.running import dry_run, run
    from bt_hf.api.studying import study
    from bt_hf.api.translating import translate, translate_stream
    from bt_hf.errors import BtHfError
    from bt_hf.pipeline.results import Generated, Results
    from bt_hf.pipeline.status import status
    from bt_hf.pipeline.studies.results import StudyResults
    from bt_hf.recipe import Recipe, Source, load_recipe

# Imported on first use, so that a command or a decoding worker loads only what it needs.
_HOMES = {
    "BtHfError": "errors",
    "Generated": "pipeline.results",
    "Recipe": "recipe",
    "Results": "pipeline.results",
    "Source": "recipe",
    "StudyResults": "pipeline.studies.results",
    "clean": "api.cleaning",
    "dry_run": "api.running",
    "evaluate": "api.evaluating",
    "generate": "api.generating",
    "load_recipe": "recipe",
    "prune": "api.pruning",
    "publish": "api.publishing",
    "run": "api.running",
    "status": "pipeline.status",
    "study": "api.studying",
    "translate": "api.translating",
    "translate_stream": "api.translating",
    "write_report": "api.reporting",
}
__all__ = [
    "BtHfError",
    "Generated",
    "Recipe",
    "Results",
    "Source",
    "StudyResults",
    "clean",
    "dry_run",
    "evaluate",
    "generate",
    "load_recipe",
    "prune",
    "publish",
    "run",
    "status",
    "study",
    "translate",
    "translate_stream",
    "write_report",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'bt_hf' has no attribute {name!r}")
        return getattr(import_module(f"bt_hf.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
