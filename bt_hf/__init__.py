"""Back-translation for machine translation on the Hugging Face stack."""

# Lazy, so that a command or a decoding worker loads only what it needs.
lazy from bt_hf.api.cleaning import clean
lazy from bt_hf.api.evaluating import evaluate
lazy from bt_hf.api.generating import generate
lazy from bt_hf.api.pruning import prune
lazy from bt_hf.api.publishing import publish
lazy from bt_hf.api.reporting import write_report
lazy from bt_hf.api.running import dry_run, run
lazy from bt_hf.api.studying import study
lazy from bt_hf.api.translating import translate, translate_stream
lazy from bt_hf.errors import BtHfError
lazy from bt_hf.pipeline.results import Generated, Results
lazy from bt_hf.pipeline.status import status
lazy from bt_hf.pipeline.studies.results import StudyResults
lazy from bt_hf.recipe import Recipe, Source, load_recipe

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
