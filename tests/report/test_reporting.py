import subprocess
import sys

import pytest

from bt_hf.api.reporting import write_report
from bt_hf.errors import RunError
from bt_hf.files import read_json, remove, write_json


def test_the_report_is_written_without_the_heavy_libraries(folder):
    (folder / "report.html").write_text("stale")
    code = (
        "import sys; from bt_hf.api.reporting import write_report; write_report(sys.argv[1]); "
        "assert not {'torch', 'transformers', 'datasets', 'evaluate'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, folder], check=True)
    assert (folder / "report.html").read_text(encoding="utf-8").startswith("<!DOCTYPE html>")


def test_deleted_stages_cost_only_the_samples(folder):
    for stage in folder.glob("stages/*-*"):
        remove(stage)
    page = write_report(folder).read_text(encoding="utf-8")
    assert 'id="scores"' in page
    assert 'id="pairs"' not in page
    assert 'id="changes"' not in page


@pytest.mark.parametrize(
    ("change", "message"), [({"finished": False}, "not finished"), ({"command": "generate"}, "has no report")]
)
def test_only_a_finished_run_has_a_report(folder, change, message):
    manifest = folder / "stages/run.json"
    write_json(manifest, read_json(manifest) | change)
    with pytest.raises(RunError, match=message):
        write_report(folder)
