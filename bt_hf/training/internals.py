"""The private names of torch and transformers that training uses. tests/training/test_internals.py guards them."""

import torch
lazy from transformers import Seq2SeqTrainingArguments


def cpu_has_bf16() -> bool:
    return torch.cpu._is_avx512_bf16_supported()


def use_one_gpu(arguments: Seq2SeqTrainingArguments) -> None:
    """A process that sees several GPUs would otherwise fall back on DataParallel."""
    arguments._n_gpu = min(arguments.n_gpu, 1)
