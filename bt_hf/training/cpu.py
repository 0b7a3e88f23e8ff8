"""Two things that make training on a CPU faster and leave its mathematics alone."""

import ctypes
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

# glibc's malloc.h, and its defaults.
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
_DEFAULTS = {_M_TRIM_THRESHOLD: 128 << 10, _M_MMAP_MAX: 65_536}


@contextmanager
def reusing_memory() -> Iterator[None]:
    """glibc hands each large tensor back to the system, and faulting it in again takes a third of a step."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
    libc.mallopt(_M_MMAP_MAX, 0)
    try:
        yield
    finally:
        for option, value in _DEFAULTS.items():
            libc.mallopt(option, value)
        libc.malloc_trim(0)


class QuickDropout(TorchFunctionMode):
    """Dropout from 16 random bits a value. torch draws a whole number for each, on one thread."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._bits = np.random.SFC64(seed)

    def __torch_function__(self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is not torch.nn.functional.dropout or not (kwargs["training"] and kwargs["p"]):
            return function(*args, **kwargs or {})
        values, rate = args[0], kwargs["p"]
        draws = self._bits.random_raw(-(-values.numel() // 4)).view(np.uint16)[: values.numel()]
        kept = torch.from_numpy((draws >= round(rate * 2**16)).view(np.uint8)).view(values.shape)
        return values * kept.to(values.dtype).div_(1 - rate)
