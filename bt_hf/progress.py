"""Progress bars, which show whenever the package logs at INFO."""

import logging
import sys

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
