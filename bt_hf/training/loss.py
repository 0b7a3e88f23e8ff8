"""Label-smoothed cross-entropy, with logits only where they are needed: at real positions, for useful rows.

There is no consistency loss. In a second round on captions, R-Drop gained 0.3 BLEU on dev for twice the training time.
"""

from typing import Any

import torch
from torch import Tensor

from bt_hf.models.network import Network
from bt_hf.training.batches import Pass

_REPLAY_WEIGHT = 2  # keeps more than 1 does, without the time that more replayed pairs would take
_LOGITS_AT_ONCE, _LOGITS_AT_ONCE_ON_GPU = 2**18, 2**27  # on a CPU, they then stay in the cache
_INPUTS = ("input_ids", "attention_mask", "decoder_input_ids")


def summed_loss(
    wrapped: torch.nn.Module,
    network: Network,
    batch: Pass,
    smoothing: float,
    dtype: torch.dtype,
    start: Network | None = None,
) -> Tensor:
    """`wrapped` is the network as the Trainer calls it, inside DDP and autocast. Replayed rows need `start`."""
    logits = _logits(wrapped, network, batch, dtype)
    wanted = _probabilities_at_start(start, batch, dtype) if batch["own_rows"] < len(batch["input_ids"]) else logits[:0]
    answers = batch["answers"][: len(logits) - len(wanted)]
    return _CrossEntropy.apply(logits, answers, wanted.detach().float(), batch["output_weights"], smoothing)


@torch.no_grad()
def _probabilities_at_start(start: Network, batch: Pass, dtype: torch.dtype) -> Tensor:
    """What replayed rows are trained towards. It holds more of the starting model than one translation does."""
    positions = batch["positions"] - batch["own_rows"] * batch["decoder_input_ids"].shape[1]
    replayed = {name: batch[name][batch["own_rows"] :] for name in _INPUTS} | {"positions": positions[positions >= 0]}
    with torch.autocast(start.device.type, dtype, enabled=dtype != torch.float32):
        return _logits(start, start, batch | replayed, dtype).softmax(1, dtype=torch.float32)


def _logits(wrapped: torch.nn.Module, network: Network, batch: Pass, dtype: torch.dtype) -> Tensor:
    head = network.get_output_embeddings()
    caught: list[Tensor] = []

    def catch_states(_: torch.nn.Module, inputs: tuple[Tensor]) -> tuple[Tensor]:
        """Works for any architecture: keep the head's input, and give the head itself no positions."""
        caught.append(inputs[0])
        return (inputs[0][:, :0].detach(),)

    with head.register_forward_pre_hook(catch_states):
        wrapped(**{name: batch[name] for name in _INPUTS}, use_cache=False)

    outputs, weights = batch["outputs"], batch["output_weights"]
    states = caught[0].flatten(0, 1).index_select(0, batch["positions"])
    bias = weights.log()
    for own in (getattr(network, "final_logits_bias", None), head.bias):
        bias = bias if own is None else bias + own.flatten()[outputs]
    rows = head.weight if len(outputs) == len(head.weight) else head.weight.index_select(0, outputs)
    return torch.addmm(bias.to(dtype), states.to(dtype), rows.to(dtype).T)


class _CrossEntropy(torch.autograd.Function):
    """The first positions have smoothed `answers`, and the rest have `wanted` probabilities.

    The gradient is worked out with the loss, a few positions at a time, and takes the place of the logits.
    Autograd would make several more tensors of their size.
    """

    @staticmethod
    def forward(ctx: Any, logits: Tensor, answers: Tensor, wanted: Tensor, weights: Tensor, smoothing: float) -> Tensor:
        ctx.gradient = logits.detach()
        own, replayed = ctx.gradient.split([len(answers), len(wanted)])
        size = max(1, (_LOGITS_AT_ONCE_ON_GPU if logits.is_cuda else _LOGITS_AT_ONCE) // len(weights))
        spread = weights * (smoothing / weights.sum())
        # A sampled entry's log-probability includes the logarithm of its weight.
        loss = len(answers) * (weights.log() @ spread)
        for part, right in zip(own.split(size), answers[:, None].split(size), strict=True):
            log_probabilities = part.log_softmax(1, dtype=torch.float32)
            loss -= (1 - smoothing) * log_probabilities.gather(1, right).sum() + log_probabilities.sum(0) @ spread
            gradient = log_probabilities.exp_().sub_(spread)
            part.copy_(gradient.scatter_(1, right, gradient.gather(1, right) - (1 - smoothing)))
        for part, earlier in zip(replayed.split(size), wanted.split(size), strict=True):
            log_probabilities = part.log_softmax(1, dtype=torch.float32)
            loss -= _REPLAY_WEIGHT * (log_probabilities.flatten() @ earlier.flatten())
            part.copy_(log_probabilities.exp_().sub_(earlier).mul_(_REPLAY_WEIGHT))
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor, None, None, None, None]:
        gradient, ctx.gradient = ctx.gradient, None
        return gradient.mul_(scale), None, None, None, None
