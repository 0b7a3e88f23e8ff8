"""Progress bars, which show whenever the package logs at INFO."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from tqdm import tqdm

log = logging.getLogger(__name__)

# tqdm's own lock starts multiprocessing's resource tracker, a process that outlives a killed run and then complains.
tqdm.set_lock(threading.RLock())

_LOGGED_SECONDS = 30
# tqdm's own turns a slow rate round, into "1.7s/ steps".
_COUNTS = "{n_fmt}/{total_fmt} [{elapsed}<{remaining}, {rate_noinv_fmt}]"


class _Logged(tqdm):
    """For a file, such as a batch job's log, where a bar cannot be redrawn."""

    def __init__(self, **options: Any) -> None:
        self._due = time.monotonic() + _LOGGED_SECONDS
        super().__init__(**options, smoothing=0)

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        return False

    def refresh(self, *_: Any, **__: Any) -> None:
        if time.monotonic() >= self._due:  # every line of the log asks for a redraw too
            self._due = time.monotonic() + _LOGGED_SECONDS
            log.info("  %s", self)

    def clear(self, nolock: bool = False) -> None:
        pass


def progress(description: str, total: int | None, unit: str, initial: int = 0) -> tqdm:
    """A bar with rate and time left. Off a terminal it is a line of the log, twice a minute."""
    shown = log.isEnabledFor(logging.INFO)
    options: dict[str, Any] = {"desc": description, "total": total, "initial": initial, "unit": f" {unit}"}
    if total:
        options["bar_format"] = ("{l_bar}{bar}| " if sys.stderr.isatty() else "{desc}: {percentage:3.0f}% ") + _COUNTS
    if sys.stderr.isatty():
        return tqdm(**options, disable=not shown, leave=False, dynamic_ncols=True, smoothing=0.05, delay=1)
    return _Logged(**options, disable=not shown, leave=False)


@contextmanager
def without_bars_of(library: ModuleType) -> Iterator[None]:
    """Hide the bars that `datasets` or `transformers` would draw for every shard and checkpoint."""
    switch = library.utils.logging
    was_on = switch.is_progress_bar_enabled()
    switch.disable_progress_bar()
    try:
        yield
    finally:
        if was_on:
            switch.enable_progress_bar()


def write_above_bars(line: str) -> None:
    tqdm.write(line, sys.stderr)
