import shutil

import pytest
from lxml import html

from bt_hf.pipeline.folder import load_results
from bt_hf.recipe import load_recipe
from bt_hf.report.page import render


@pytest.fixture
def folder(toy_run, tmp_path):
    return shutil.copytree(toy_run, tmp_path / "run")


@pytest.fixture
def results(folder):
    return load_results(folder)


@pytest.fixture
def page_of(folder):
    return lambda results: html.fromstring(render(results, load_recipe(folder / "recipe.yaml"), folder))
