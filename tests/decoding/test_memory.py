"""Limits that only a GPU or a container would reach, tried without either."""

from contextlib import closing
from functools import partial
from types import SimpleNamespace

import pytest
import torch

from bt_hf.decoding import ctranslate2_engine
from bt_hf.decoding.batching import group_by_length
from bt_hf.decoding.decoder import BEAM, GREEDY, Batch, Search
from bt_hf.decoding.engines import Engines
from bt_hf.decoding.memory import free_gpu_memory, free_memory
from bt_hf.errors import RunError
from bt_hf.ranks import Ranks
from tests.decoding.small_gpu import SmallGpu

GIB = 2**30


@pytest.mark.parametrize("search", [GREEDY, BEAM, Search(beam_size=64)])
@pytest.mark.parametrize("vocabulary", [58_101, 256_206])
def test_a_batch_has_fewer_logits_than_32_bits_can_index(search, vocabulary):
    rows = max(map(len, group_by_length([3] * 30_000, search, 128 * GIB, vocabulary)))
    assert 100 < rows < 2**31 / (search.beam_size * vocabulary)


@pytest.mark.parametrize("message", ["CUDA failed with error out of memory", "CUBLAS_STATUS_ALLOC_FAILED"])
def test_a_worker_that_ran_out_of_memory_is_replaced(family_model, monkeypatch, message):
    engines = Engines(family_model("marian"), Ranks(), "ctranslate2")
    batch = Batch([engines.model.tokenizer.frame([5, 6 + row]) for row in range(10)], max_length=3)
    with closing(engines.open()) as decoder:
        expected = [hypothesis.ids for hypothesis in next(decoder.decode([batch], GREEDY))]
    monkeypatch.setattr(ctranslate2_engine, "Engine", partial(SmallGpu, message))
    with closing(engines.open()) as decoder:
        assert [hypothesis.ids for hypothesis in next(decoder.decode([batch], GREEDY))] == expected
        with pytest.raises(RunError, match=message):
            next(decoder.decode([Batch([[5] * 20], max_length=3)], GREEDY))


def test_ranks_size_batches_by_the_least_free_memory(monkeypatch):
    def agreed(mine, others):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda gpu: (mine, 80 * GIB))
        return free_gpu_memory(SimpleNamespace(gpu=0, gather=lambda value: [value, *others]))

    assert agreed(78 * GIB, []) == agreed(77 * GIB, []) == 64 * GIB
    assert agreed(78 * GIB, [9 * GIB]) == agreed(9 * GIB, [78 * GIB]) == 8 * GIB


@pytest.mark.parametrize(
    "files",
    [
        {  # a batch job under cgroups v2, whose limit is on a parent group
            "proc/self/cgroup": "0::/job/step\n",
            "sys/fs/cgroup/job/step/memory.max": "max\n",
            "sys/fs/cgroup/job/step/memory.stat": "anon 100\nfile 500\n",
            "sys/fs/cgroup/job/memory.max": "1000\n",
            "sys/fs/cgroup/job/memory.stat": "anon 300\nfile 500\n",
        },
        {  # a container under v1, which sees its own group as the root
            "proc/self/cgroup": "5:cpu:/docker/abc\n4:memory:/docker/abc\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
            "sys/fs/cgroup/memory/memory.stat": "total_cache 500\ntotal_rss 300\n",
        },
    ],
)
def test_free_memory_heeds_a_cgroups_limit(tmp_path, files):
    assert free_memory(tmp_path) > 1000
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert free_memory(tmp_path) == 700
