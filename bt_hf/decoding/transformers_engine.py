"""Decoding with transformers' `generate`, for every model and device that CTranslate2 cannot serve."""

import threading
from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig, LogitsProcessorList

from bt_hf.decoding.decoder import Batch, Hypothesis, MemoryBackOff, Precision, Search
from bt_hf.decoding.running_scores import RunningScores
from bt_hf.models import Model, Tokenizer
from bt_hf.models.network import Network, load_network, without_cudnn_attention


class TransformersDecoder:
    def __init__(self, model: Model, precision: Precision, gpu: int | None) -> None:
        self.name = f"transformers, {precision}, {'CPU' if gpu is None else 'GPU'}"
        self._tokenizer = model.tokenizer
        self._gpus = [] if gpu is None else [gpu]
        self._network = load_network(model, getattr(torch, precision)).to("cpu" if gpu is None else gpu)
        # `generate` fills every setting that we leave unset from this one.
        self._network.generation_config = GenerationConfig()
        self._back_off = MemoryBackOff()
        self._turn = threading.Lock()  # threads would share torch's random numbers, and the GPU's memory

    def decode(self, batches: Sequence[Batch], search: Search) -> Iterator[list[Hypothesis]]:
        return (self._back_off.run(partial(self._generate, search), batch) for batch in batches)

    def score(self, sources: list[list[int]], targets: list[list[int]]) -> list[list[float]]:
        return log_probabilities(self._network, self._tokenizer, sources, targets)

    def close(self) -> None:
        self._network = None
        if self._gpus:
            torch.cuda.empty_cache()

    def _generate(self, search: Search, batch: Batch) -> list[Hypothesis]:
        tokenizer, device = self._tokenizer, self._network.device
        config = GenerationConfig(
            num_beams=search.beam_size,
            do_sample=search.is_random,
            max_new_tokens=batch.max_length,
            min_new_tokens=1,
            suppress_tokens=batch.banned(tokenizer.banned, tokenizer.unk),
            decoder_start_token_id=tokenizer.start[0],
            eos_token_id=tokenizer.eos,
            pad_token_id=tokenizer.pad,
            use_cache=True,
            **({"top_k": search.sample_from} if search.is_random else {}),
            **({"early_stopping": True, "renormalize_logits": True} if search.beam_size > 1 else {}),
        )
        start = torch.tensor([tokenizer.start] * len(batch.sources), device=device)
        running = RunningScores(len(start), start.shape[1] + batch.max_length, tokenizer.eos, device)
        with self._turn, torch.random.fork_rng(self._gpus), without_cudnn_attention():
            torch.manual_seed(batch.seed)
            output = self._network.generate(
                **_encoder_inputs(batch.sources, tokenizer, device),
                decoder_input_ids=start,
                generation_config=config,
                logits_processor=LogitsProcessorList([running]),
            )
        rows = output[:, len(tokenizer.start) :].tolist()
        targets = [row[: row.index(tokenizer.eos)] if tokenizer.eos in row else row for row in rows]
        finished = [tokenizer.eos in row for row in rows]
        totals = running.totals(output, list(map(len, targets)), finished, len(tokenizer.start))
        return [
            Hypothesis(ids, total / (len(ids) + 1 if whole else len(ids)), whole)
            for ids, total, whole in zip(targets, totals, finished, strict=True)
        ]


@torch.no_grad()
def log_probabilities(
    network: Network, tokenizer: Tokenizer, sources: list[list[int]], targets: list[list[int]]
) -> list[list[float]]:
    inputs = _padded([tokenizer.start + ids for ids in targets], tokenizer.pad, network.device)
    logits = network(**_encoder_inputs(sources, tokenizer, network.device), decoder_input_ids=inputs).logits
    labels = _padded([[*ids, tokenizer.eos] for ids in targets], tokenizer.pad, network.device)
    scores = logits[:, len(tokenizer.start) - 1 :].float().log_softmax(-1).gather(-1, labels[..., None])[..., 0]
    return [row[: len(ids) + 1] for row, ids in zip(scores.tolist(), targets, strict=True)]


def _encoder_inputs(sources: list[list[int]], tokenizer: Tokenizer, device: torch.device) -> dict[str, torch.Tensor]:
    input_ids = _padded(sources, tokenizer.pad, device)
    return {"input_ids": input_ids, "attention_mask": (input_ids != tokenizer.pad).long()}


def _padded(rows: list[list[int]], pad: int, device: torch.device) -> torch.Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=pad).to(device)
