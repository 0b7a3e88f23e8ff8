import shutil

import pytest

import bt_hf


@pytest.fixture
def run(toy_run, tmp_path):
    """A moved copy of the finished toy run."""
    return shutil.copytree(toy_run, tmp_path / "run")


@pytest.fixture
def rerun(toy, run):
    """Runs the toy recipe again in that copy, with overrides."""
    return lambda *overrides: bt_hf.run(toy.recipe(run.parent), overrides)
