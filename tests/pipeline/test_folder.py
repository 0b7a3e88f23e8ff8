"""Nothing in an output folder is lost, and nothing stale or damaged is served."""

import shutil
import subprocess
import sys

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import bt_hf
from bt_hf.errors import CorpusError, RecipeError, RunError
from bt_hf.files import size_of
from bt_hf.pipeline import corpora
from bt_hf.pipeline.folder import load_results
from bt_hf.recipe import CleanSettings
from tests.launching import BT_HF
from tests.pipeline.quick import QUICK, files_in, redone, write_pairs
from tests.toy import pairs


def test_the_users_files_among_the_results_stay_and_serve_as_input(toy, run, rerun):
    own = [run / folder / "mono.yy" for folder in ("model", "synthetic/xx-yy-round1")]
    for file in own:
        shutil.copy(toy.folder / "mono.yy", file)
    for name in ("model/config.json", "recipe.yaml"):
        (run / name).write_text("edited")
    rerun(f"data.monolingual.yy={own[0]}")
    assert all(file.read_text().splitlines() == toy.lines("mono.yy") for file in own)
    assert [file.read_text() for file in run.glob("replaced/*/**/*.*")] == ["edited"] * 2


def test_generate_spares_its_input_under_its_config_folder(toy, tmp_path):
    def generate(text):
        bt_hf.generate(text, str(toy.folder / "yy-xx"), "yy", "xx", tmp_path, max_sentences=10)

    (tmp_path / ".DS_Store").touch()
    generate(toy.folder / "dev.yy")
    generate(shutil.copy(toy.folder / "test.yy", tmp_path / "xx-yy-round1"))
    assert (tmp_path / "xx-yy-round1/test.yy").read_text().splitlines() == toy.lines("test.yy")


def test_a_run_may_not_read_the_corpus_that_it_replaces(run, rerun):
    with pytest.raises(RecipeError, match="would replace"):
        rerun(f"data.synthetic={run}/synthetic")


def test_results_outlive_a_failed_relaunch(run, rerun):
    before = {name: (run / name).read_bytes() for name in ("recipe.yaml", "results.json", "model/model.safetensors")}
    with pytest.raises(RunError, match="diverged"):
        rerun("train.learning_rate=1e30", "train.max_steps=4")
    assert before == {name: (run / name).read_bytes() for name in before}
    status = bt_hf.status(run)
    assert status.state == "stopped" and status.results.forward.chosen == "round 1"
    assert len(bt_hf.publish(run, "owner/name", dry_run=True).repos) == 2


def test_a_run_without_its_stages_does_the_work_again_and_ends_the_same(toy_run, run, rerun):
    shutil.rmtree(run / "stages")
    assert {"Back-translating", "Training"} <= redone(rerun())
    assert (run / "model/model.safetensors").read_bytes() == (toy_run / "model/model.safetensors").read_bytes()
    assert not (run / "replaced").exists()


def test_every_shard_and_record_can_be_damaged_and_the_run_ends_the_same(toy_run, run, rerun, caplog):
    for number, file in enumerate(sorted(run.glob("stages/shards/*"))):
        file.write_bytes(file.read_bytes()[:-9]) if number % 2 else file.unlink()
    for file in [*run.glob("stages/score-*/stage.json"), *run.glob("stages/extend-*/model/*.safetensors")]:
        file.write_bytes(file.read_bytes()[:50])
    assert bt_hf.status(run).results
    assert "Back-translating" in redone(rerun()) and "damaged or missing" in caplog.text
    for name in ("model/model.safetensors", "synthetic/xx-yy-round1/train-00000.parquet"):
        assert (run / name).read_bytes() == (toy_run / name).read_bytes()


def test_a_file_that_is_rewritten_while_it_is_read_leaves_no_stage(toy, tmp_path, monkeypatch):
    text, documents = tmp_path / "mono.yy", corpora.documents

    def half_written(*given):
        text.write_text("\n".join(toy.lines("dev.yy")[:20]))
        yield from documents(*given)
        shutil.copy(toy.folder / "dev.yy", text)

    def generate():
        return bt_hf.generate(text, str(toy.folder / "yy-xx"), "yy", "xx", tmp_path / "out")

    shutil.copy(toy.folder / "dev.yy", text)
    with monkeypatch.context() as patch, pytest.raises(CorpusError, match="mono.yy changed while it was being read"):
        patch.setattr(corpora, "documents", half_written)
        generate()
    assert generate().corpora[0].counts.read == 40


def test_prune_frees_what_status_calls_unused_and_a_rerun_still_does_nothing(run, rerun):
    assert bt_hf.status(run).unused_size == 0
    rerun(*QUICK)
    status, size = bt_hf.status(run), size_of(run)
    unused = [stage.title for stage in status.stages if not stage.in_use]
    assert "Training control, xx to yy" in unused and all(stage.size for stage in status.stages)
    assert bt_hf.prune(run) == status.unused_size == size - size_of(run) > 0
    assert all(stage.in_use for stage in bt_hf.status(run).stages) and redone(rerun(*QUICK)) == set()


def test_tensorboards_logs_outlive_training_and_hold_dev_scores(run, rerun):
    results = rerun("train.max_steps=2", "train.check_every=1", "train.arguments.report_to=tensorboard")
    (logs,) = (run / "logs").iterdir()
    logged = EventAccumulator(str(logs)).Reload().Scalars("eval/bleu")
    checks = results.forward.trainings["round 1"].checks
    assert [event.value for event in logged] == pytest.approx([check.dev.value for check in checks]) and len(
        checks
    ) == 2


def test_a_tracker_that_is_not_installed_is_refused_before_any_work(toy, tmp_path):
    with pytest.raises(RecipeError, match="report_to.*pip install"):
        bt_hf.run(toy.recipe(tmp_path), ["train.arguments.report_to=clearml"])
    assert not bt_hf.status(tmp_path / "run").stages


def test_translations_are_plain_text_and_weights_are_as_readable_as_other_files(toy, toy_run):
    folder = toy_run / "translations/xx-yy/toy"
    assert {file.stem for file in folder.iterdir()} == {"source", "reference", "start", "control", "round-1"}
    assert (folder / "reference.txt").read_text().splitlines() == toy.lines("test.yy")
    assert (toy_run / "model/model.safetensors").stat().st_mode == (toy_run / "results.json").stat().st_mode


def test_a_test_set_may_be_named_by_a_year(toy, run, rerun):
    rerun(f"data.test={{2023: {toy.folder}/test}}")
    assert "2023" in load_results(run).forward.scores and (run / "translations/xx-yy/2023/start.txt").exists()


def test_a_dry_run_says_what_is_reused_and_changes_no_file(toy, toy_run, run, tmp_path):
    recipe, more = toy.recipe(tmp_path, control=True), tmp_path / "more.yy"
    more.write_text("\n".join(line[::-1] for line in toy.lines("mono.yy")[:120]))
    write_pairs(pairs(5, seed=3), tmp_path / "part")  # of the test set
    before = files_in(tmp_path)

    def jobs(*overrides):
        return bt_hf.dry_run(recipe, overrides).jobs

    assert bt_hf.dry_run(recipe).is_finished
    assert [job.reused for job in jobs("train.max_steps=7")[:3]] == [True, False, False]
    assert [job.reused for job in jobs(f"data.test.other={tmp_path}/part")[:4]] == [True, True, True, False]
    assert jobs(f"data.monolingual.yy=[{toy.folder}/mono.yy, {more}]")[0].lines == 120
    assert files_in(tmp_path) == before and len(list(tmp_path.iterdir())) == 5


def test_a_finished_run_does_not_wait_for_transformers(toy, run):
    program = "import sys, atexit; from bt_hf.cli import main; atexit.register(lambda: print(*sys.modules)); main()"
    for options in ([], ["--dry-run"]):
        command = [sys.executable, "-c", program, "run", toy.recipe(run.parent), *options]
        loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
        assert "bt_hf.pipeline.rounds" in loaded and "transformers" not in loaded


def test_a_dry_run_foresees_the_plan_of_a_new_run(toy, tmp_path):
    recipe = toy.recipe(tmp_path, train={"specialist": True, "batch_tokens": 64, "epochs": 0.5})
    printed = subprocess.run([*BT_HF, "run", recipe, "--dry-run"], capture_output=True, text=True, check=True).stdout
    assert [file.name for file in tmp_path.iterdir()] == ["toy.yaml"]
    plan, training = bt_hf.dry_run(recipe).jobs[1].plan, bt_hf.run(recipe).forward.trainings["round 1"]
    assert plan.steps == pytest.approx(training.planned_steps, rel=0.15)
    assert (plan.learning_rate, plan.real_share) == (training.learning_rate, training.real_share)
    assert "600 lines" in printed and f"up to {plan.steps} steps of 64 tokens" in printed


def test_a_cleaning_rule_that_acts_while_reading_is_not_served_stale(toy, tmp_path):
    (tmp_path / "mono.yy").write_text("\n".join([*toy.lines("dev.yy"), "picu \ufffd pihu"]))

    def dropped(non_text):
        options = {"method": "empty-source", "clean": CleanSettings(non_text=non_text)}
        results = bt_hf.generate(tmp_path / "mono.yy", None, "yy", "xx", tmp_path / "out", **options)
        return results.cleaning["monolingual yy"].dropped

    assert [dropped(False), dropped(True)] == [{}, {"characters were lost": 1}]
    with pytest.raises(RecipeError, match="are empty, so it needs `data.bitext`"):
        bt_hf.run(toy.recipe(tmp_path, data={"synthetic": "out"}))
