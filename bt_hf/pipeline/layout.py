"""The names in an output folder."""

from pathlib import Path

FORMAT = 2

MANIFEST, RESULTS_FILE, RECIPE_FILE, REPORT_FILE = "run.json", "results.json", "recipe.yaml", "report.html"
WINNER_FILE = "winner.yaml"
FORWARD_FOLDER, BACKWARD_FOLDER, CORPUS_FOLDER = "model", "backward-model", "synthetic"
TRANSLATIONS, LOGS, STUDIES, STAGES = "translations", "logs", "studies", "stages"
REPLACED = "replaced"  # the user's own files that stood where a result had to go

# In `stages/`.
SHARDS, LOCK = "shards", "lock"
STAGE_FOLDERS = "*-" + "[0-9a-f]" * 16 + "*"

# In a stage's folder.
RECORD = "stage.json"
SOURCE_FILE, REFERENCE_FILE, TRANSLATION_FILE = "source.txt", "reference.txt", "translation.txt"
WORK = "work"  # needed only to resume it
HISTORY = "history.json"  # in a training's `work`, as training/checkpoints.py names it


def study_folder(output: Path, study: str) -> Path:
    return output / STUDIES / study


def output_of(path: Path) -> Path:
    """The output folder that holds a study's folder. Any other path is its own."""

    def is_output(folder: Path) -> bool:
        return (folder / MANIFEST).exists() or (folder / STAGES).exists()

    studies = path.resolve().parent
    return studies.parent if studies.name == STUDIES and not is_output(path) and is_output(studies.parent) else path
