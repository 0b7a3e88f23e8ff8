import subprocess
import sys

import pyarrow as pa

from bt_hf.corpus import Counts, clean, open_arrow, write_arrow
from bt_hf.recipe import CleanSettings, Source


def test_arrow_bytes_do_not_depend_on_the_batches(tmp_path):
    table = pa.table({"id": range(25_000), "de": [f"Satz {number}" for number in range(25_000)]})
    for size in (777, 25_000):
        assert write_arrow(table.to_batches(size), tmp_path / str(size)) == 25_000
    assert (tmp_path / "777").read_bytes() == (tmp_path / "25000").read_bytes()
    assert open_arrow(tmp_path / "777").equals(table)


def test_datasets_opens_what_was_cleaned_even_if_nothing_was_kept(write, tmp_path):
    from datasets import Dataset

    for name, line, kept in (("some", "Hallo", 1), ("none", "123", 0)):
        batches = clean([Source(path=str(write("a.de", line)))], ["de"], CleanSettings(), Counts())
        assert write_arrow(batches, tmp_path / name) == kept
        dataset = Dataset.from_file(str(tmp_path / name))
        assert (len(dataset), dataset.column_names) == (kept, ["row_id", "de"])
    assert write_arrow([], tmp_path / "empty") == open_arrow(tmp_path / "empty").num_rows == 0


def test_cleaning_imports_no_model_library():

    code = "import sys, bt_hf.corpus; assert not {'torch', 'datasets', 'lxml', 'openpyxl'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
