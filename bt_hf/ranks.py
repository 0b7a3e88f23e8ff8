"""The processes of one launch, and the hardware of this one."""

import atexit
import gc
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any

lazy import ctranslate2
lazy import torch
lazy import torch.distributed as dist
lazy from joblib import cpu_count  # heeds CPU affinity and a container's quota

from bt_hf.errors import BtHfError, RunError

log = logging.getLogger(__name__)


# One rank may clean or translate for days while the others wait. A dead rank is noticed at once regardless.
LONGEST_WAIT = timedelta(days=30)
# Gradients are exchanged at every step, and NCCL notices a lost machine only by its time-out.
LONGEST_STEP = timedelta(minutes=30)
# How launchers other than accelerate and torchrun count their processes.
_OTHER_COUNTS = ("SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE")


@dataclass(frozen=True)
class Ranks:
    index: int = 0
    count: int = 1
    cores: int = 1
    gpu: int | None = None

    @property
    def is_main(self) -> bool:
        return self.index == 0

    def share[T](self, items: Sequence[T]) -> Sequence[T]:
        """This rank's part of the items, dealt out in turn."""
        return items[self.index :: self.count]

    def gather[T](self, value: T) -> list[T]:
        """Every rank's value, once all of them have got here."""
        if self.count == 1:
            return [value]
        values: list[Any] = [None] * self.count
        try:
            dist.all_gather_object(values, value, _waiting_group())
        except RuntimeError as error:
            raise RunError("Another rank stopped; its own message says why.") from error
        return values

    def wait(self) -> None:
        self.gather(None)

    def on_main[T](self, work: Callable[[], T]) -> T:
        """Do the work once, and hand its result or its error to every rank."""
        result: Any = None
        failure = None
        if self.is_main:
            try:
                result = work()
            except BtHfError as error:
                failure = error
        result, shared_failure = self.gather((result, failure))[0]
        if shared_failure:
            raise failure or shared_failure
        return result

    def alone(self) -> Ranks:
        """This process's hardware, for work that the others take no part in."""
        return Ranks(cores=self.cores, gpu=self.gpu)


def this_process() -> Ranks:
    """One process with the whole machine, for decoding. It asks torch only if CTranslate2 sees a GPU."""
    return Ranks(cores=usable_cores(), gpu=_gpu(0) if ctranslate2.get_cuda_device_count() else None)


@cache
def join_ranks(trains: bool = True) -> Ranks:
    """Meet the other processes of the launch, if there are any."""
    count = int(os.environ.get("WORLD_SIZE", 1))
    if count == 1:
        for name in _OTHER_COUNTS:
            if int(os.environ.get(name, 1)) > 1:
                raise RunError(
                    f"{name} is {os.environ[name]}, but this process knows of no other rank, so each would do "
                    "all the work alone. Start one `accelerate launch --multi_gpu` a machine."
                )
        return _alone(trains)

    gpu = _gpu(int(os.environ.get("LOCAL_RANK", 0)))
    if gpu is not None:
        torch.cuda.set_device(gpu)
    try:
        if not dist.is_initialized():
            dist.init_process_group("gloo" if gpu is None else "cpu:gloo,cuda:nccl", timeout=LONGEST_STEP)
            atexit.register(_leave_group)
        _waiting_group()
    except RuntimeError as error:
        raise RunError(
            f"The ranks cannot reach each other: {error}\nBetween machines, set GLOO_SOCKET_IFNAME to the network "
            "interface that joins them, such as eth0. Gloo otherwise goes by the host name, which may be loopback."
        ) from error
    cores = max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    ranks = Ranks(dist.get_rank(), count, cores, gpu)
    if trains and gpu is not None:
        require_own_gpus(ranks.gather(str(torch.cuda.get_device_properties(gpu).uuid)))
    return ranks


def require_own_gpus(gpu_of_each_rank: list[str]) -> None:
    """NCCL would refuse only at the first training step, after all the back-translation."""
    if (gpus := len(set(gpu_of_each_rank))) < len(gpu_of_each_rank):
        raise RunError(
            f"{len(gpu_of_each_rank)} ranks were launched, and each needs a GPU of its own, but they have {gpus}. "
            f"Launch with `--num_processes {gpus}`. To train on the CPU, set CUDA_VISIBLE_DEVICES to nothing."
        )


def _alone(trains: bool) -> Ranks:
    ranks = Ranks(cores=usable_cores(), gpu=_gpu(0)) if trains else this_process()
    if ranks.gpu is not None and (count := torch.cuda.device_count()) > 1:
        log.info("Using one of %d GPUs. To use all, start with `accelerate launch --multi_gpu -m bt_hf`.", count)
    return ranks


@cache
def _waiting_group() -> Any:
    """For waits outside a training step. They pass objects, which go by gloo even where gradients go by NCCL."""
    return dist.new_group(backend="gloo", timeout=LONGEST_WAIT)


def _leave_group() -> None:
    """A gloo thread that is still alive when the interpreter ends aborts the process."""
    _waiting_group.cache_clear()
    gc.collect()  # a finished DDP wrapper still holds the group
    if dist.is_initialized():
        dist.destroy_process_group()


def usable_cores() -> int:
    return min(cpu_count(), int(os.environ.get("BT_HF_CORES") or cpu_count()))


def _gpu(local_rank: int) -> int | None:
    if os.environ.get("ACCELERATE_USE_CPU", "").lower() in ("1", "true") or not torch.cuda.is_available():
        return None
    return local_rank % torch.cuda.device_count()
