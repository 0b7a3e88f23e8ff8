"""`bt-hf report`."""

import os
from pathlib import Path

from bt_hf.errors import RunError
from bt_hf.files import write_text

REPORT_FILE = "report.html"


def write_report(run: str | os.PathLike[str]) -> Path:
    """Write report.html afresh in the output folder of a finished run, and return its path."""
    from bt_hf.pipeline.folder import read_manifest
    from bt_hf.pipeline.results import Results, load_results
    from bt_hf.report.page import render

    folder = Path(run)
    manifest = read_manifest(folder)
    if manifest["command"] != "run":
        raise RunError(f"{folder} is the output of `bt-hf generate`, which has no report. See its README.md.")
    if not manifest["finished"]:
        raise RunError(f"{folder} is not finished. Wait for its run, or run its command again to finish it.")
    results = load_results(folder)
    assert isinstance(results, Results), "the manifest says so"
    page, file = render(results, folder), folder / REPORT_FILE
    try:
        write_text(file, page)
    except OSError as error:
        raise RunError(f"Cannot write {file}: {error.strerror}.") from error
    return file
