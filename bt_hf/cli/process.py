"""How a command starts, logs, fails and stops."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bt_hf.errors import BtHfError
from bt_hf.evaluation.importing import do_without_pipelines
lazy from bt_hf.progress import write_above_bars

# One of these is set by accelerate or torchrun.
_LAUNCHER_MARKS = ("ACCELERATE_DYNAMO_BACKEND", "TORCHELASTIC_RUN_ID")


class Stopped(BaseException):
    """Not KeyboardInterrupt, which typer would swallow."""


def is_main_rank() -> bool:
    return os.environ.get("RANK", "0") == "0"


@contextmanager
def as_command() -> Iterator[None]:
    gc.set_threshold(100_000)  # importing torch makes a million lasting objects, and walking them takes a second
    do_without_pipelines()
    _log_to_stderr()
    _on_stop_signals(_stop)
    if any(mark in os.environ for mark in _LAUNCHER_MARKS):
        threading.Thread(target=_end_with_launcher, args=[os.getppid()], daemon=True).start()
    try:
        yield
    except (BtHfError, OSError) as error:
        rank = "" if is_main_rank() else f" on rank {os.environ['RANK']}"
        sys.exit(f"Error{rank}: {error}")
    except Stopped as stop:
        _on_stop_signals(signal.SIG_IGN)
        if is_main_rank():
            sys.stderr.write("\nStopped. Finished work is kept: run the same command again to go on.\n")
        sys.exit(128 + stop.args[0])


def _stop(number: int, _: object) -> None:
    """`datasets` has a bare `except` that can swallow `Stopped`, so it is raised until it gets through."""

    def insist(*_: object) -> None:
        if not isinstance(sys.exception(), Stopped):  # a clean-up is not cut short
            raise Stopped(number)

    _on_stop_signals(insist)
    threading.Thread(target=_signal_until_gone, args=[number, 5], daemon=True).start()
    insist()


def _on_stop_signals(handler: Any) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def _end_with_launcher(launcher: int) -> None:
    """A killed launcher leaves its ranks running, and they would keep the run folder locked."""
    while os.getppid() == launcher:
        time.sleep(0.2)
    _signal_until_gone(signal.SIGTERM, 1)


def _signal_until_gone(number: int, seconds: int) -> None:
    """A process that is stuck in a library is ended outright. A run folder survives any kill."""
    for _ in range(10 * seconds):
        time.sleep(0.1)
        os.kill(os.getpid(), number)
    os._exit(128 + number)


class _AboveBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        write_above_bars(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def _log_to_stderr() -> None:
    logger = logging.getLogger("bt_hf")
    logger.setLevel(logging.INFO if is_main_rank() else logging.WARNING)
    logger.handlers = [_AboveBars()]
    logger.propagate = False
