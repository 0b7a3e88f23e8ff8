"""`make gpu-check`: this machine, the tests that need a GPU, and the GPU benchmark, as text for a bug report."""

import os
import platform
import shutil
import subprocess
import sys
import time
from importlib.metadata import PackageNotFoundError, version

from benchmarks.measuring import heading, row

PACKAGES = ["bt-hf", "torch", "transformers", "accelerate", "ctranslate2", "nvidia-cublas-cu12"]
# Each part is a command and its time limit in seconds.
PARTS = {
    "tests": (["pytest", "tests/test_gpu.py", "--verbose", "--no-header", "--tb=short", "--color=no"], 330),
    "benchmark": (["benchmarks", "gpu"], 240),
}


def version_of(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "not installed"


def describe_machine() -> None:
    import torch

    heading("Part", "Version")
    row("Python", f"{platform.python_version()} on {platform.platform()}")
    for package in PACKAGES:
        row(package, version_of(package))
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=name,memory.total,driver_version", "--format=csv,noheader"]
        for card in subprocess.run(query, capture_output=True, text=True).stdout.splitlines():
            row("GPU, memory, driver", card)
    row("CUDA in torch", torch.version.cuda or "none")
    if not torch.cuda.is_available():
        sys.exit("\ntorch sees no GPU, so nothing was checked. Look at the driver, and at torch's CUDA build above.")


def outcome_of(command: list[str], limit: int) -> str:
    environment = os.environ | {"BT_HF_TEST_GPU": "1", "HF_HUB_OFFLINE": "1"}
    try:
        ended = subprocess.run([sys.executable, "-m", *command], env=environment, timeout=limit)
    except subprocess.TimeoutExpired:
        return "ran out of time"
    return "failed" if ended.returncode else "passed"


def main() -> None:
    describe_machine()
    outcomes = {}
    for name, (command, limit) in PARTS.items():
        print("\n```", flush=True)
        started = time.perf_counter()
        outcomes[name] = outcome_of(command, limit), time.perf_counter() - started
        print("```")
    print()
    heading("Check", "Outcome", "Seconds")
    for name, (outcome, seconds) in outcomes.items():
        row(name, outcome, seconds)
    sys.exit(any(outcome != "passed" for outcome, _ in outcomes.values()))


if __name__ == "__main__":
    main()
