"""`bt-hf report`."""

import os
from pathlib import Path

from bt_hf.errors import RunError
from bt_hf.files import write_text
lazy from bt_hf.pipeline.folder import claimed_again, load_results, read_results
lazy from bt_hf.pipeline.layout import FORMAT, RECIPE_FILE, REPORT_FILE, output_of, study_folder
lazy from bt_hf.pipeline.manifest import read_manifest
lazy from bt_hf.pipeline.results import Results
lazy from bt_hf.pipeline.status import holds_only_studies
lazy from bt_hf.pipeline.studies.results import StudyResults
lazy from bt_hf.recipe import load_recipe
lazy from bt_hf.report.page import render
lazy from bt_hf.report.study import render_study


def write_report(run: str | os.PathLike[str]) -> Path:
    """Write report.html afresh in the folder of a finished run or study, and return its path."""
    folder = Path(run)
    output = output_of(folder)
    manifest = read_manifest(output)
    if manifest.command != "run":
        raise RunError(f"{folder} is the output of `bt-hf generate`, which has no report. See its README.md.")
    if folder == output and holds_only_studies(output):
        folder = study_folder(output, list(manifest.studies)[-1])
    if not (manifest.has_results if folder == output else manifest.studies.get(folder.resolve().name)):
        raise RunError(f"{folder} is not finished. Wait for its run, or run its command again to finish it.")
    if manifest.format < FORMAT:
        with claimed_again(output):  # which migrates it, and so gives the page its sentences as text
            pass
    if folder == output and isinstance(results := load_results(output), Results):
        page = render(results, load_recipe(output / RECIPE_FILE), output)
    else:
        page = render_study(read_results(StudyResults, folder), output)
    file = folder / REPORT_FILE
    try:
        write_text(file, page)
    except OSError as error:
        raise RunError(f"Cannot write {file}: {error.strerror}.") from error
    return file
