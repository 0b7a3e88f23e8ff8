import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import bt_hf


def lazy_names():
    for file in Path(bt_hf.__file__).parent.rglob("*.py"):
        for node in ast.parse(file.read_text()).body:
            if isinstance(node, ast.ImportFrom) and node.is_lazy:
                yield from ((node.module, alias.name) for alias in node.names)


def test_every_lazy_name_exists_and_no_submodule_hides_it():
    """Where a package has a submodule and another thing of one name, a lazy import can give the submodule."""
    for module, name in set(lazy_names()):
        value = getattr(__import__(module, fromlist=[name]), name)
        folders = getattr(import_module(module), "__path__", [])
        is_submodule = any(Path(folder, f"{name}.py").exists() or Path(folder, name).is_dir() for folder in folders)
        assert isinstance(value, ModuleType) or not is_submodule, f"{module}.{name}"


def test_the_command_line_starts_without_the_slow_libraries():
    program = "import sys, bt_hf.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "typer" in loaded and not {"torch", "transformers", "datasets", "pyarrow", "matplotlib"} & set(loaded)
