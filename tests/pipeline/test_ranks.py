import logging
import signal
from datetime import timedelta
from unittest.mock import Mock

import pytest
import torch
from safetensors.torch import load_file

import bt_hf
from bt_hf.errors import RunError
from bt_hf.pipeline.folder import load_results
from bt_hf.ranks import join_ranks, require_own_gpus
from tests.launching import ACCELERATE, CPUS, ROUND, Launch, command_for, free_port, survivors

# Without dropout or rounding, and with plain SGD, which unlike Adam shows a wrongly scaled gradient.
EXACT = [
    *("generate.method=sampling", "generate.shard_size=200", "train.max_steps=12", "train.check_every=4"),
    *("train.dropout=0", "train.precision=fp32", "train.learning_rate=0.03", "train.average=1"),
    "train.arguments={optim: sgd, max_grad_norm: 0}",
]


@pytest.fixture(scope="session")
def one_rank(toy, made_once):
    return made_once("one-rank", lambda folder: bt_hf.run(toy.recipe(folder), EXACT)) / "run"


def assert_same_run(run, expected):
    corpora = [next(folder.glob("synthetic/*/*.parquet")).read_bytes() for folder in (run, expected)]
    assert corpora[0] == corpora[1]
    ours, theirs = load_results(run).forward, load_results(expected).forward
    weights = [load_file(f / d.models["round 1"] / "model.safetensors") for f, d in ((run, ours), (expected, theirs))]
    assert all(torch.allclose(weights[0][name], weights[1][name], atol=2e-5) for name in weights[1])
    assert ours.scores["toy"] == theirs.scores["toy"]
    losses = [[check.loss for check in direction.trainings["round 1"].checks] for direction in (ours, theirs)]
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)


def test_two_launchers_as_two_machines_give_the_corpus_and_update_of_one_rank(toy, one_rank, tmp_path):
    shared = [
        f"--config_file={CPUS.with_name('gpus.yaml')}",
        "--num_machines=2",
        "--num_processes=2",
        "--main_process_ip=127.0.0.1",
    ]
    command = [*ACCELERATE, *shared, f"--main_process_port={free_port()}"]
    recipe = toy.recipe(tmp_path)
    machines = [Launch([*command, f"--machine_rank={n}", ROUND, recipe, *EXACT], tmp_path / f"log{n}") for n in (0, 1)]
    outputs = [machine.finish() for machine in machines]
    assert "BLEU" in outputs[0] and "BLEU" not in outputs[1]
    assert_same_run(tmp_path / "run", one_rank)


def test_a_run_begun_on_two_ranks_ends_with_its_launcher_and_finishes_on_one(toy, one_rank, tmp_path):
    recipe, run = toy.recipe(tmp_path), tmp_path / "run"
    launch = Launch([*command_for(2), recipe, *EXACT], tmp_path / "log")
    assert launch.wait_until(lambda: any(run.glob("stages/train-*/work/history.json"))), launch.output
    family = launch.family()
    launch.process.kill()
    assert not survivors(family)
    assert bt_hf.status(run).state == "stopped"
    assert bt_hf.status(run).stages[-1].progress.startswith("saved at step")
    bt_hf.run(recipe, EXACT)
    assert_same_run(run, one_rank)


def test_ranks_that_each_take_a_small_batch_whole_give_the_update_of_one_rank(toy, one_rank, tmp_path):
    (script := tmp_path / "as_on_gpus.py").write_text(
        "import runpy, bt_hf.training.fitting as fitting\n"
        "fitting.is_worth_sharing = lambda *_: False\n"
        f"runpy.run_path({ROUND!r}, run_name='__main__')\n"
    )
    output = Launch([*command_for(2)[:-1], script, toy.recipe(tmp_path), *EXACT], tmp_path / "log").finish()
    assert "too small to share" in output
    assert_same_run(tmp_path / "run", one_rank)


def test_ranks_without_a_gpu_each_are_refused():
    require_own_gpus(["a", "b"])
    with pytest.raises(RunError, match="3 ranks were launched.*`--num_processes 2`"):
        require_own_gpus(["a", "b", "a"])


def test_a_rank_with_no_shard_outwaits_the_trainers_time_out_for_a_slow_one(toy, tmp_path):
    """One shard, whose rank is frozen for longer than the time-out given to the Trainer."""
    overrides = ["train.max_steps=2", "generate.max_sentences=400", "train.arguments.ddp_timeout=1"]
    launch = Launch([*command_for(2), toy.recipe(tmp_path), *overrides], tmp_path / "log")
    assert launch.wait_until(lambda: any(tmp_path.glob("run/stages/translate-*/stage.json"))), launch.output
    main = next(process for process in launch.family() if process.environ().get("RANK") == "0")
    main.send_signal(signal.SIGSTOP)
    assert len(survivors(launch.family(), seconds=3)) >= 3  # the launcher and both ranks
    main.send_signal(signal.SIGCONT)
    launch.finish()


def test_ranks_that_each_believe_they_are_alone_are_an_error(monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "4")
    with pytest.raises(RunError, match="each would do all the work alone"):
        join_ranks.__wrapped__()


def test_gradients_have_a_short_time_out_and_a_failure_to_meet_names_the_remedy(monkeypatch):
    meet = Mock(side_effect=RuntimeError("Gloo connectFullMesh failed"))
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setattr(torch.distributed, "init_process_group", meet)
    with pytest.raises(RunError, match="connectFullMesh failed\n.*set GLOO_SOCKET_IFNAME"):
        join_ranks.__wrapped__()
    assert meet.call_args.kwargs["timeout"] <= timedelta(hours=1)


def test_one_process_says_that_it_leaves_gpus_idle(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "bt_hf")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 8)
    assert join_ranks.__wrapped__().gpu == 0 and "Using one of 8 GPUs" in caplog.text
