"""Kill a run with SIGKILL again and again, damage its files, and check that it ends exactly as an unbroken one does.

python -m tests.soak --kills 30 --ranks 2
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from bt_hf.files import digest_of_files, files_under
from tests.launching import Launch, command_for, survivors
from tests.toy import Toy, build

OVERRIDES = ["generate.method=sampling", "generate.shard_size=25", "train.max_steps=48", "train.check_every=12"]
# Where a launch may be killed, and the files whose appearance shows that it has got there.
MOMENTS = {
    "start-up": "",
    "cleaning": "stages/clean-*",
    "scoring": "stages/score-*",
    "generation": "stages/translate-*/[0-9a-f]*.json",
    "filtering": "stages/filter-*",
    "training": "stages/train-*/work/*",
    "a checkpoint write": "stages/train-*/work/checkpoint-*/config.json",
    "delivery": "stages/delivery*",
}


def soak(toy, folder, moments, ranks, seed=1):
    """Kill at each moment in turn, and damage a file after every other kill. Returns counts of what was done."""
    rng, recipe, run = random.Random(seed), toy.recipe(folder), folder / "run"

    def launch():
        return Launch([*command_for(ranks), recipe, *OVERRIDES], folder / "log")

    def finish_and_compare():
        assert outcome(run) == unbroken
        assert all(file.stat().st_mtime_ns == written for file, written in finished_shards(run, shards).items())
        assert not list(run.glob("stages/*/work"))
        shutil.rmtree(run)
        shards.clear()
        counts["runs compared"] += 1

    launch().finish()
    unbroken, counts, shards, pending = outcome(run), Counter(), {}, list(moments)
    shutil.rmtree(run)
    while pending:
        current, pattern = launch(), MOMENTS[pending[0]]
        there_before = set(run.glob(pattern)) if pattern else set()
        if not current.wait_until(lambda: not pattern or set(run.glob(pattern)) - there_before):  # noqa: B023
            current.finish()
            finish_and_compare()
            continue
        time.sleep(
            rng.uniform(0, {"start-up": 5, "training": 0.8, "scoring": 0.5, "generation": 0.1}.get(pending[0], 0.004))
        )
        kill(current)
        counts[pending.pop(0)] += 1
        shards.update({f.name: f.stat().st_mtime_ns for f in run.glob(MOMENTS["generation"]) if f.name not in shards})
        if len(pending) % 2 == 0 and (damaged := damage(run, rng)):
            counts["files damaged"] += 1
            if damaged.parent.name.startswith("translate-") or damaged.parent.name == "shards":
                shards.clear()  # which may rightly be translated again
    launch().finish()
    finish_and_compare()
    return counts


def kill(launch):
    """Decoding workers are spared, to show that they end by themselves."""
    family = launch.family()
    for process in family:
        with suppress(psutil.NoSuchProcess):
            if "import serve" not in " ".join(process.cmdline()):
                process.kill()
    launch.process.wait()
    assert not survivors(family)


def damage(run, rng):
    """Cut short, alter or delete a file, taken from a random stage so that small stages get their share."""
    stages = [files for stage in run.glob("stages/*") if (files := [f for f in files_under(stage) if f.stat().st_size])]
    if not stages:
        return None
    file = rng.choice(rng.choice(sorted(stages)))
    content = bytearray(file.read_bytes())
    middle = rng.randrange(len(content))
    harm = rng.choice(["cut", "altered", "deleted"])
    if harm == "deleted":
        file.unlink()
    elif harm == "cut":
        file.write_bytes(content[:middle])
    else:
        content[middle] ^= 1
        file.write_bytes(content)
    return file


def finished_shards(run, written):
    return {file: written[file.name] for file in run.glob(MOMENTS["generation"]) if file.name in written}


def outcome(run):
    return digest_of_files([run / "model/model.safetensors", *sorted(run.glob("synthetic/*/*.parquet"))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    # Mostly in the order of a run, so that each kill meets the leavings of the one before.
    order = (
        [*MOMENTS][:4] + ["generation", "filtering"] + ["training", "a checkpoint write"] * 2 + ["scoring", "delivery"]
    )
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch, "toy"))
        chosen = [order[number % len(order)] for number in range(options.kills)]
        found = soak(Toy(Path(scratch, "toy")), Path(scratch, "soak"), chosen, options.ranks, options.seed)
    sys.stdout.write(f"Survived: {dict(found)}\n")
