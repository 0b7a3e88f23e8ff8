import subprocess
import sys


def test_cleaning_imports_no_model_library():

    code = "import sys, bt_hf.corpus; assert not {'torch', 'datasets', 'lxml', 'openpyxl'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
