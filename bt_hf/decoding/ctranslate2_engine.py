"""Decoding with CTranslate2: a process a core, or one for a GPU, kept loaded between calls.

Workers are fresh interpreters on pipes. A forked Translator hangs, `multiprocessing` would run the user's
script again, and a closed pipe ends a worker even when its parent is killed outright.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bt_hf.decoding.decoder import Batch, Hypothesis, MemoryBackOff, Precision, Search, is_out_of_memory
from bt_hf.decoding.memory import free_memory
from bt_hf.decoding.worker import EngineSettings
from bt_hf.errors import RunError
from bt_hf.models import Tokenizer
from bt_hf.ranks import Ranks

_WORKER_CODE = "from bt_hf.decoding.worker import serve; serve()"
_WORKER_BYTES = 300 << 20  # besides the model


class CTranslate2Decoder:
    def __init__(
        self,
        folder: Path,
        tokenizer: Tokenizer,
        precision: Precision,
        ranks: Ranks,
    ) -> None:
        count = _worker_count(folder, ranks.cores) if ranks.gpu is None else 1
        self.name = f"CTranslate2, {precision}, {'CPU' if ranks.gpu is None else 'GPU'}"
        self._settings = EngineSettings(
            folder,
            precision,
            ranks.gpu,
            ranks.cores // count,
            tokenizer.start,
            tokenizer.eos,
            tokenizer.unk,
            tokenizer.banned,
        )
        self._threads = ThreadPoolExecutor(count)
        self._workers: dict[int, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._closed = False
        self._back_off = MemoryBackOff()

    def decode(self, batches: Sequence[Batch], search: Search) -> Iterator[list[Hypothesis]]:
        def ask(batch: Batch) -> list[Hypothesis]:
            return self._ask("decode", batch, search)

        return self._threads.map(lambda batch: self._back_off.run(ask, batch), batches)

    def score(self, sources: list[list[int]], targets: list[list[int]]) -> list[list[float]]:
        return self._threads.submit(self._ask, "score", sources, targets).result()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            workers = list(self._workers.values())
        for worker in workers:
            worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in workers:
            _end(worker)

    def _ask(self, method: str, *arguments: Any) -> Any:
        worker = self._worker_of_this_thread()
        assert worker.stdin and worker.stdout
        try:
            pickle.dump((method, arguments), worker.stdin)
            worker.stdin.flush()
            reply, problem = pickle.load(worker.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            raise RunError(
                f"A decoding worker died with exit status {worker.wait()}. If memory ran out, "
                "start fewer workers by setting the environment variable BT_HF_CORES."
            ) from None
        if problem and is_out_of_memory(problem):
            # CTranslate2 never clears CUDA's error, so this worker's next call would fail however small it was.
            with self._lock:
                _end(self._workers.pop(threading.get_ident()))
        if problem:
            raise RunError(f"CTranslate2 failed: {problem}")
        return reply

    def _worker_of_this_thread(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._closed:
                raise RunError("The decoder is closed.")
            if threading.get_ident() not in self._workers:
                worker = self._workers[threading.get_ident()] = subprocess.Popen(
                    [sys.executable, "-P", "-c", _WORKER_CODE],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=_worker_environment(),
                    start_new_session=True,  # Ctrl-C is for the parent, which then ends its workers
                )
                assert worker.stdin
                pickle.dump(self._settings, worker.stdin)
            return self._workers[threading.get_ident()]


def _end(worker: "subprocess.Popen[bytes]") -> None:
    with suppress(BrokenPipeError), worker:  # closes its pipes and reaps it
        worker.kill()


def _worker_count(folder: Path, cores: int) -> int:
    """A worker a core, unless their copies of the model would not fit in this rank's share of memory."""
    memory = free_memory() // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return max(1, min(cores, memory // (2 * (folder / "model.bin").stat().st_size + _WORKER_BYTES)))


def _worker_environment() -> dict[str, str]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    environment["OPENBLAS_NUM_THREADS"] = "1"  # NumPy's idle threads would spin
    nvidia = find_spec("nvidia")
    if nvidia and nvidia.submodule_search_locations:  # where the `gpu` extra puts cuBLAS 12
        folders = [str(Path(root, "cublas", "lib")) for root in nvidia.submodule_search_locations]
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, [*folders, os.getenv("LD_LIBRARY_PATH")]))
    return environment
