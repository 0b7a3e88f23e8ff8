"""Run folders that earlier releases wrote. Each archive holds a toy recipe, its inputs, and its finished `run`."""

import tarfile
from pathlib import Path

import datasets
import pytest

import bt_hf
from bt_hf.pipeline.folder import FORMAT
from tests.toy import WORDS


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path):
    with tarfile.open(Path(__file__).with_name("stored") / f"format-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_its_results_model_and_corpus_open(stored):
    status = bt_hf.status(stored / "run")
    assert (status.state, status.results.forward.chosen) == ("finished", "round 1")
    assert "Better" in bt_hf.write_report(stored / "run").read_text()
    assert bt_hf.publish(stored / "run", "owner/name", dry_run=True)

    reported = status.results.forward.scores["dev"]["round 1"].bleu.score
    (scores,) = bt_hf.evaluate(stored / "dev", str(stored / "run/model"), "xx", "yy").values()
    assert scores.bleu.score == pytest.approx(reported, abs=1)

    corpus = datasets.load_dataset(str(stored / "run/synthetic"), split="train", cache_dir=stored / "cache")
    assert len(corpus) == status.results.corpora[0].counts.kept
    assert [WORDS[word] for word in corpus[0]["translation"]["xx"].split()] == corpus[0]["translation"]["yy"].split()


def test_it_goes_on_without_losing_its_long_work(stored):
    timings = bt_hf.run(stored / "toy.yaml").timings
    assert [timing.reused for timing in timings if timing.stage.startswith(("Back-translating", "Training"))] == [
        True
    ] * 2
