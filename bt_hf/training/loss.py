"""Label-smoothed cross-entropy, with logits only where they are needed: at real positions, for useful rows."""

from typing import Any

import torch
from torch import Tensor

from bt_hf.models.network import Network
from bt_hf.training.batches import Pass

_REPLAY_WEIGHT = 2  # keeps more than 1 does, without the time that more replayed pairs would take


def summed_loss(
    wrapped: torch.nn.Module, network: Network, batch: Pass, smoothing: float, dtype: torch.dtype
) -> Tensor:
    """`wrapped` is the network as the Trainer calls it, inside DDP and autocast."""
    logits = _logits(wrapped, network, batch, dtype)
    return _SmoothedCrossEntropy.apply(logits, batch["answers"], batch["output_weights"], smoothing)


def summed_replay_loss(
    wrapped: torch.nn.Module, network: Network, start: Network, batch: Pass, dtype: torch.dtype
) -> Tensor:
    """Cross-entropy with all of the starting model's probabilities, which hold more of it than its one translation."""
    with torch.no_grad(), torch.autocast(start.device.type, dtype, enabled=dtype != torch.float32):
        wanted = _logits(start, start, batch, dtype).softmax(1, dtype=torch.float32)
    logits = _logits(wrapped, network, batch, dtype).float()
    return _REPLAY_WEIGHT * torch.nn.functional.cross_entropy(logits, wanted, reduction="sum")


def _logits(wrapped: torch.nn.Module, network: Network, batch: Pass, dtype: torch.dtype) -> Tensor:
    head = network.get_output_embeddings()
    caught: list[Tensor] = []

    def catch_states(_: torch.nn.Module, inputs: tuple[Tensor]) -> tuple[Tensor]:
        """Works for any architecture: keep the head's input, and give the head itself no positions."""
        caught.append(inputs[0])
        return (inputs[0][:, :0].detach(),)

    with head.register_forward_pre_hook(catch_states):
        inputs = {name: batch[name] for name in ("input_ids", "attention_mask", "decoder_input_ids")}
        wrapped(**inputs, use_cache=False)

    outputs, weights = batch["outputs"], batch["output_weights"]
    states = caught[0].flatten(0, 1).index_select(0, batch["positions"])
    bias = weights.log()
    for own in (getattr(network, "final_logits_bias", None), head.bias):
        bias = bias if own is None else bias + own.flatten()[outputs]
    rows = head.weight if len(outputs) == len(head.weight) else head.weight.index_select(0, outputs)
    return torch.addmm(bias.to(dtype), states.to(dtype), rows.to(dtype).T)


class _SmoothedCrossEntropy(torch.autograd.Function):
    """Its gradient is written out because autograd would make several more tensors the size of the logits."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, answers: Tensor, weights: Tensor, smoothing: float) -> Tensor:
        log_probabilities = logits.log_softmax(1, dtype=torch.float32)
        spread = weights * (smoothing / weights.sum())
        right = log_probabilities.gather(1, answers[:, None]).sum()
        # A sampled row's log-probability includes the logarithm of its weight.
        smoothed = (log_probabilities.sum(0) - len(answers) * weights.log()) @ spread
        ctx.save_for_backward(log_probabilities, answers, spread)
        ctx.smoothing = smoothing
        return -(1 - smoothing) * right - smoothed

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor, None, None, None]:
        log_probabilities, answers, spread = ctx.saved_tensors
        gradient = log_probabilities.exp_()
        gradient[torch.arange(len(answers), device=answers.device), answers] -= 1 - ctx.smoothing
        return torch.addcmul(-scale * spread, gradient, scale, out=gradient), None, None, None
