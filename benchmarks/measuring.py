"""Timing whole processes, and printing tables."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

BT_HF = [sys.executable, "-m", "bt_hf"]
CORES = len(psutil.Process().cpu_affinity())


class Measured(NamedTuple):
    seconds: float
    megabytes: float  # the peak of a command and all its children together
    output: str


def shared(path: str) -> Path:
    return Path(os.environ["BT_HF_SHARED"], path).absolute()


def lines_of(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def measure(*command: object, stdin: Path | None = None, stdout: Path | None = None, status: int = 0) -> Measured:
    peak, done = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.25):
            with suppress(psutil.NoSuchProcess):
                leader = psutil.Process(process.pid)
                peak = max(peak, sum(p.memory_info().rss for p in [leader, *leader.children(recursive=True)]))

    with (
        Path(stdin or os.devnull).open("rb") as source,
        stdout.open("wb") if stdout else TemporaryFile() as output,
        TemporaryFile() as errors,
    ):
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdin=source, stdout=output, stderr=errors)
        threading.Thread(target=watch, daemon=True).start()
        ended = process.wait()
        seconds = time.perf_counter() - started
        done.set()
        output.seek(0), errors.seek(0)
        if ended != status:
            sys.exit(errors.read().decode())
        return Measured(seconds, peak / 2**20, "" if stdout else output.read().decode())


def measure_call(function: object, *arguments: object) -> Measured:
    """Call a benchmark's function, with strings for arguments, in a process of its own."""
    code = f"import sys; from {function.__module__} import {function.__name__} as f; print(f(*sys.argv[1:]))"
    return measure(sys.executable, "-c", code, *arguments)


def returned(measured: Measured) -> float:
    return float(measured.output.splitlines()[-1])


def heading(*names: str) -> None:
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: object) -> None:
    shown = (cell if isinstance(cell, str) else f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}" for cell in cells)
    print("|", " | ".join(shown), "|", flush=True)
