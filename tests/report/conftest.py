import shutil

import pytest
from lxml import html

from bt_hf.pipeline.results import load_results
from bt_hf.report.page import render


@pytest.fixture
def folder(toy_run, tmp_path):
    return shutil.copytree(toy_run, tmp_path / "run")


@pytest.fixture
def results(folder):
    return load_results(folder)


@pytest.fixture
def page_of(folder):
    return lambda results: html.fromstring(render(results, folder))
