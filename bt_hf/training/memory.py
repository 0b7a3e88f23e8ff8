"""How many tokens one forward pass may hold. This changes the speed, never the update."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch

from bt_hf.errors import RunError

CPU_PASS_TOKENS = 4_096


def largest_pass(try_pass: Callable[[int], None], wanted: int, longest_row: int) -> int:
    """Halve the wanted size until a pass of it fits in memory."""
    tokens = max(wanted, longest_row)
    while True:
        try:
            try_pass(tokens)
            return tokens
        except torch.OutOfMemoryError as error:
            if tokens <= longest_row:
                raise RunError(
                    "The GPU runs out of memory on a single pair. Set `train.arguments.activation_checkpointing: "
                    "true`, or use a smaller model."
                ) from error
        torch.cuda.empty_cache()
        tokens = max(tokens // 2, longest_row)


@contextmanager
def explaining_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise RunError(
            "The GPU ran out of memory during training, perhaps because another program took some. Run the same "
            "command again: passes are sized afresh. If it recurs, lower `train.batch_tokens`."
        ) from error
