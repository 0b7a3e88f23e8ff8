"""Rough times and sizes, from a model's parameters and the rate at which this hardware multiplies matrices."""

import time

import torch

from bt_hf.models import Model
from bt_hf.models.parameters import parameter_count
from bt_hf.ranks import Ranks
from bt_hf.training.arguments import default_precision
from bt_hf.training.plan import Plan

_SIDE = 1024
_TIMED_SECONDS = 0.2
# For each parameter and token, at the rate of large matrices. Estimated from the benchmarks on two CPU cores.
_TRAINING_OPERATIONS = 14
_DECODING_OPERATIONS = 2.5  # in int8, for the encoder and for each hypothesis
_FLOAT32_SLOWDOWN = 2


class Costs:
    def __init__(self, ranks: Ranks) -> None:
        self._rate = sum(ranks.gather(_operations_a_second(ranks)))

    def training_seconds(self, model: Model, plan: Plan) -> float:
        return plan.steps * plan.batch_tokens * parameter_count(model) * _TRAINING_OPERATIONS / self._rate

    def decoding_seconds(self, model: Model, tokens: float, beam_size: int, in_float32: bool = False) -> float:
        operations = _DECODING_OPERATIONS * (beam_size + 1) * (_FLOAT32_SLOWDOWN if in_float32 else 1)
        return float(tokens * parameter_count(model) * operations / self._rate)

    def training_bytes(self, model: Model, plan: Plan) -> int:
        """At its peak: the start, the best checkpoints, and two more with Adam's moments."""
        return 4 * parameter_count(model) * (1 + plan.average + 2 * 3)


def _operations_a_second(ranks: Ranks) -> float:
    dtypes = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
    if ranks.gpu is None:
        torch.set_num_threads(ranks.cores)
    matrix = torch.ones(_SIDE, _SIDE, dtype=dtypes[default_precision({}, ranks)], device=ranks.gpu)
    (matrix @ matrix)[0, 0].item()  # warms up
    started, products = time.perf_counter(), 0
    while (seconds := time.perf_counter() - started) < _TIMED_SECONDS:
        (matrix @ matrix)[0, 0].item()  # reading a value waits for a GPU
        products += 1
    return 2 * _SIDE**3 * products / seconds
