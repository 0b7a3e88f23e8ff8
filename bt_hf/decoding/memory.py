"""How much memory decoding may use."""

import gc
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
lazy import torch

from bt_hf.ranks import Ranks

# For cgroups v2 and v1: the folder, the file with the limit, and the entry of memory.stat that cannot be reclaimed.
_CGROUPS = {
    "": ("sys/fs/cgroup", "memory.max", "anon"),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"),
}


def free_memory(root: Path = Path("/")) -> int:
    """The machine's, or less if a container or a batch job has a limit."""
    return min([psutil.virtual_memory().available, *_left_in_cgroups(root)])


def free_gpu_memory(ranks: Ranks) -> int:
    """The least of all ranks, which must cut the same batches. Every rank calls this together.

    It is rounded down to a power of two, because samples depend on the batches and free memory always varies a little.
    """
    gc.collect()  # a finished Trainer holds its model in a reference cycle
    torch.cuda.empty_cache()  # a worker cannot use what torch keeps
    free, _ = torch.cuda.mem_get_info(ranks.gpu)
    return 2 ** max(min(ranks.gather(free)).bit_length() - 1, 0)


def _left_in_cgroups(root: Path) -> Iterator[int]:
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else []:
        _, controller, name = line.split(":", 2)
        if controller not in _CGROUPS:
            continue
        mount, limit, used = _CGROUPS[controller]
        group = Path(name.lstrip("/"))
        for folder in (root / mount / ancestor for ancestor in (group, *group.parents)):
            with suppress(OSError, ValueError, KeyError):  # a container hides the folder, or the limit is "max"
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield int((folder / limit).read_text()) - int(statistics[used])
