"""Progress bars, which show whenever the package logs at INFO."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from tqdm import tqdm


def progress(description: str, total: int | None, unit: str, initial: int = 0) -> tqdm:
    """A bar with rate and time left. Off a terminal, as in a batch job's log, it redraws twice a minute."""
    on_terminal = sys.stderr.isatty()
    return tqdm(
        desc=description,
        total=total,
        initial=initial,
        unit=f" {unit}",
        disable=not logging.getLogger("bt_hf").isEnabledFor(logging.INFO),
        leave=False,
        dynamic_ncols=True,
        smoothing=0.05,
        delay=1 if on_terminal else 10,
        mininterval=0.2 if on_terminal else 30,
        maxinterval=30,
    )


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
