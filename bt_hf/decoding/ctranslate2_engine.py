"""Decoding with CTranslate2: a process a core, or one for a GPU, kept loaded between calls."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from bt_hf.decoding.ctranslate2_model import Engine, EngineSettings
from bt_hf.decoding.decoder import Batch, Hypothesis, MemoryBackOff, Precision, Search
from bt_hf.decoding.memory import free_memory
from bt_hf.models import Tokenizer
from bt_hf.ranks import Ranks
from bt_hf.workers import Workers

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
        settings = EngineSettings(
            folder,
            precision,
            ranks.gpu,
            max(1, ranks.cores // count),
            tokenizer.start,
            tokenizer.eos,
            tokenizer.unk,
            tokenizer.banned,
        )
        self._workers = Workers(Engine(settings), count, _cublas_path())
        self._threads = ThreadPoolExecutor(count)
        self._back_off = MemoryBackOff()

    def decode(self, batches: Sequence[Batch], search: Search) -> Iterator[list[Hypothesis]]:
        def ask(batch: Batch) -> list[Hypothesis]:
            return self._workers.submit("decode", batch, search).result()

        return self._threads.map(lambda batch: self._back_off.run(ask, batch), batches)

    def score(self, sources: list[list[int]], targets: list[list[int]]) -> list[list[float]]:
        return self._workers.submit("score", sources, targets).result()

    def close(self) -> None:
        self._workers.close()
        self._threads.shutdown(cancel_futures=True)


def _worker_count(folder: Path, cores: int) -> int:
    """A worker a core, unless their copies of the model would not fit in this rank's share of memory."""
    memory = free_memory() // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return max(1, min(cores, memory // (2 * (folder / "model.bin").stat().st_size + _WORKER_BYTES)))


def _cublas_path() -> dict[str, str]:
    """The `gpu` extra puts cuBLAS 12 where CTranslate2 would not look for it."""
    nvidia = find_spec("nvidia")
    if not (nvidia and nvidia.submodule_search_locations):
        return {}
    folders = [str(Path(root, "cublas", "lib")) for root in nvidia.submodule_search_locations]
    return {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, [*folders, os.getenv("LD_LIBRARY_PATH")]))}
