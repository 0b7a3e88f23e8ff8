import os
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from filelock import FileLock
from hypothesis import settings

from bt_hf.remote import cap_timeout

# The tests already run side by side, and convert many throwaway models.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("BT_HF_CORES", "1")
# Most tests expect the CPU's exact results. `make gpu-check` sets this, for those in test_gpu.py.
if not os.environ.get("BT_HF_TEST_GPU"):
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
_ASSETS = tempfile.TemporaryDirectory(prefix="bt-hf-assets-")
os.environ["HF_ASSETS_CACHE"] = _ASSETS.name
cap_timeout()  # for the tests that download with plain transformers

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and models, which are not ours to commit."""
    if not os.environ.get("BT_HF_SHARED"):
        pytest.skip("set BT_HF_SHARED to the folder of test corpora and models")
    return Path(os.environ["BT_HF_SHARED"])


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """`made_once(name, make)` gives a folder that `make` fills once for all of pytest's processes."""
    base = tmp_path_factory.getbasetemp()
    root = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder_of(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                make(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return folder_of


@pytest.fixture(scope="session")
def toy(made_once):
    from tests.toy import Toy, build

    return Toy(made_once("toy", build))


@pytest.fixture(scope="session")
def toy_run(toy, made_once):
    """The output folder of a finished round with a control. Copy it before changing it."""
    import bt_hf

    return made_once("toy-run", lambda folder: bt_hf.run(toy.recipe(folder, control=True))) / "run"


@pytest.fixture(scope="session")
def toy_study(toy, made_once):
    """The output folder of a finished `methods` study with no `max_steps`. Copy it before changing it."""
    import bt_hf

    train = {"epochs": 3, "check_every": 50, "batch_tokens": 256, "learning_rate": 5e-3, "patience": 1}
    return made_once("toy-study", lambda folder: bt_hf.study("methods", toy.recipe(folder, train=train))) / "run"


@pytest.fixture(scope="session")
def family_model(made_once):
    """`family_model(name)` is a tiny random English to German model of one of `families.FAMILIES`."""
    from bt_hf.models import resolve_model
    from tests.families import build

    def model(family, source="en", target="de"):
        return resolve_model(str(made_once(family, lambda folder: build(family, folder))), source, target)

    return model


@pytest.fixture(autouse=True)
def no_process_outlives_its_test():
    before = set(psutil.Process().children(recursive=True))
    yield
    for process in set(psutil.Process().children(recursive=True)) - before:
        with suppress(psutil.NoSuchProcess):
            if "bt_hf" in " ".join(process.cmdline()) or "round.py" in " ".join(process.cmdline()):
                process.kill()
