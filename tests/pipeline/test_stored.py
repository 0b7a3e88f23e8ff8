"""Run folders that earlier releases wrote. Each archive holds a toy recipe, its inputs, and its finished `run`."""

import logging
import shutil
import tarfile
from pathlib import Path

import datasets
import pytest

import bt_hf
from bt_hf.pipeline.layout import FORMAT
from tests.toy import WORDS


def unpack(name, folder):
    with tarfile.open(Path(__file__).with_name("stored") / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path):
    return unpack(f"format-{request.param}", tmp_path)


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


def test_its_corpus_and_recipe_still_mean_beam_search(stored):
    assert bt_hf.status(stored / "run").results.corpora[0].search == "beam"
    assert bt_hf.load_recipe(stored / "run/recipe.yaml").generate.chosen_search == "beam"


def test_its_report_keeps_its_sentences_through_the_migration(stored):
    before = bt_hf.status(stored / "run").results
    page = bt_hf.write_report(stored / "run").read_text()
    after = bt_hf.status(stored / "run").results
    assert 'id="changes"' in page and 'id="pairs"' in page
    assert (after.forward.scores, after.forward.trainings, after.corpora) == (
        before.forward.scores,
        before.forward.trainings,
        before.corpora,
    )
    assert len((stored / "run" / after.forward.translations["dev"]["start"]).read_text().splitlines()) == 40


def test_it_serves_without_its_stages(stored):
    shutil.rmtree(stored / "run/stages")
    assert bt_hf.status(stored / "run").state == "finished"
    assert len(bt_hf.publish(stored / "run", "owner/name", dry_run=True).repos) == 2
    assert "Better" in bt_hf.write_report(stored / "run").read_text()


def test_its_model_and_corpus_serve_further_training(stored):
    overrides = [
        f"forward={stored}/run/model",
        f"data.synthetic={stored}/run",
        "data.monolingual=null",
        f"output={stored}/next",
    ]
    results = bt_hf.run(stored / "toy.yaml", [*overrides, "train.max_steps=2", "train.specialist=true"])
    assert (
        results.cleaning["pairs of synthetic corpus 1"].read
        == bt_hf.status(stored / "run").results.corpora[0].counts.kept
    )


def test_it_can_be_relaunched_and_keeps_an_edited_licence(stored, request, caplog):
    caplog.set_level(logging.INFO, "bt_hf")
    card = stored / "run/model/README.md"
    card.write_text(card.read_text().replace("---\n", "---\nlicense: mit\n", 1))
    results = bt_hf.run(stored / "toy.yaml", ["train.specialist=true"])
    is_current = request.node.callspec.params["stored"] == FORMAT
    assert ("back-translation and training are all done again" in caplog.text) != is_current
    assert results.forward.chosen == "round 1" and "license: mit" in card.read_text()
    bt_hf.prune(stored / "run")
    assert all(stage.in_use for stage in bt_hf.status(stored / "run").stages)


def test_one_of_format_1_that_was_killed_in_training_can_be_relaunched(tmp_path):
    unpack("format-1-killed", tmp_path)
    status = bt_hf.status(tmp_path / "run")
    assert (status.state, status.results, status.stages[-1].seconds) == ("stopped", None, None)
    assert bt_hf.run(tmp_path / "toy.yaml", ["train.specialist=true"]).forward.chosen == "round 1"
