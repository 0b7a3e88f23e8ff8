import json
import resource
import shutil
import signal

import pytest

import bt_hf
from bt_hf.errors import RunError
from tests.launching import Launch, command_for, survivors
from tests.soak import soak


@pytest.mark.parametrize(
    ("ranks", "moments"), [(1, ["generation", "training", "a checkpoint write"]), (2, ["a checkpoint write"])]
)
def test_killed_runs_end_exactly_as_an_unbroken_one(toy, tmp_path, ranks, moments):
    counts = soak(toy, tmp_path, moments, ranks)
    assert counts["runs compared"] >= 1 and all(counts[moment] for moment in moments)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_live_run_refuses_a_second_launch_and_stops_cleanly_on_a_signal(toy, tmp_path, stop):
    recipe, run = toy.recipe(tmp_path), tmp_path / "run"
    launch = Launch([*command_for(1), recipe, "generate.shard_size=5"], tmp_path / "log")
    assert launch.wait_until(lambda: any(run.glob("stages/translate-*/[0-9a-f]*.json")))
    launch.process.send_signal(signal.SIGSTOP)
    family = launch.family()
    assert bt_hf.status(run).state == "running"
    with pytest.raises(RunError, match="Another launch is at work"):
        bt_hf.run(recipe)

    launch.process.send_signal(stop)
    launch.process.send_signal(signal.SIGCONT)
    output = launch.finish(status=128 + stop)
    assert "run the same command again" in output and "Traceback" not in output
    assert len(family) == 2 and not survivors(family, seconds=0)
    assert bt_hf.status(run).stages[-1].progress.endswith("of 120 shards")


def test_a_full_disk_is_a_clear_error_and_finished_work_stays(toy, tmp_path):
    recipe = toy.recipe(tmp_path)
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, unlimited[1]))  # a model fits, but not Adam's state
    try:
        with pytest.raises(RunError, match="The disk is full"):
            bt_hf.run(recipe, ["train.max_steps=2"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
    timings = bt_hf.run(recipe, ["train.max_steps=2"]).timings
    assert next(timing.stage for timing in timings if not timing.reused).startswith("Training")


@pytest.mark.parametrize("name", ["notes.txt", "model/config.json", "stages/one.txt"])
def test_a_folder_with_other_files_is_left_alone(toy, tmp_path, name):
    (tmp_path / "run" / name).parent.mkdir(parents=True)
    (tmp_path / "run" / name).write_text("mine")
    with pytest.raises(RunError, match="holds other files"):
        bt_hf.run(toy.recipe(tmp_path))
    assert [file.read_text() for file in (tmp_path / "run").rglob("*") if file.is_file()] == ["mine"]


def test_a_folder_from_a_newer_release_is_refused(toy, toy_run, tmp_path):
    manifest = shutil.copytree(toy_run, tmp_path / "run") / "run.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    for open_it in (lambda: bt_hf.status(tmp_path / "run"), lambda: bt_hf.run(toy.recipe(tmp_path))):
        with pytest.raises(RunError, match="newer bt_hf"):
            open_it()
