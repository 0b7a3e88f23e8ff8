"""Weights that a step must leave alone."""

import torch

from bt_hf.models.network import Network


def source_side(network: Network) -> list[torch.nn.Parameter]:
    """What an empty-source batch must not change: the encoder and the cross-attention.

    A tied embedding matrix is part of the encoder, so it is frozen whole, output layer included. Otherwise
    these batches would change how real sources are read.
    """
    cross_attention = [
        parameter
        for name, parameter in network.get_decoder().named_parameters()
        if ".encoder_attn" in name or (name.startswith("block.") and ".layer.1." in name)  # BART's names; T5's
    ]
    return [*network.get_encoder().parameters(), *cross_attention]


def skip_update(parameters: list[torch.nn.Parameter]) -> None:
    """None, not zeros: with a zero gradient Adam's momentum would still move them."""
    for parameter in parameters:
        parameter.grad = None


def hold_start_row(network: Network, pad: int) -> None:
    """Marian starts the decoder from a zero <pad> row, and other engines assume that it stays so.

    The tied output layer would give it a gradient.
    """
    gradient = network.get_decoder().embed_tokens.weight.grad
    if network.config.model_type == "marian" and gradient is not None:
        gradient[pad].zero_()
