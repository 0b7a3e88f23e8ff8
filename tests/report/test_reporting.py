import subprocess
import sys

import pytest

from bt_hf.api.reporting import write_report
from bt_hf.errors import RunError
from bt_hf.files import read_json, write_json


def test_the_report_is_written_without_the_heavy_libraries(folder):
    (folder / "report.html").write_text("stale")
    code = (
        "import sys; from bt_hf.api.reporting import write_report; write_report(sys.argv[1]); "
        "assert not {'torch', 'transformers', 'datasets', 'evaluate'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, folder], check=True)
    assert (folder / "report.html").read_text(encoding="utf-8").startswith("<!DOCTYPE html>")


@pytest.mark.parametrize(
    ("change", "message"), [({"has_results": False}, "not finished"), ({"command": "generate"}, "has no report")]
)
def test_only_a_finished_run_has_a_report(folder, change, message):
    manifest = folder / "run.json"
    write_json(manifest, read_json(manifest) | change)
    with pytest.raises(RunError, match=message):
        write_report(folder)
