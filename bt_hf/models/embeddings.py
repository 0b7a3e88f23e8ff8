"""Fitting a model's weights to a changed vocabulary."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import torch

from bt_hf.files import derived_seed
from bt_hf.models.model import Model
from bt_hf.models.network import load_network, save_network
from bt_hf.models.tokenizer_files import new_ids, renumbered_settings


@dataclass(frozen=True)
class Start:
    """A new entry's first embedding: a weighted sum of old ones. What weight is left goes to the mean of them all."""

    weights: Mapping[int, float]  # by old id
    noise: float = 0.0  # in standard deviations of the old embeddings


# Called with a new piece, and whether it is on the source side.
StartOf = Callable[[str, bool], Start]


def save_with_vocabulary(old: Model, new: Model, start_of: StartOf, folder: Path) -> None:
    """Save `old`'s weights, in float32, with `new`'s tokenizer. A piece that both have keeps its embedding.

    Not `resize_token_embeddings`, which can only append, and which discards an untied T5 head.
    """
    network = load_network(old)
    config, before, after = network.config, old.tokenizer, new.tokenizer

    def rebuilt(matrix: torch.Tensor, as_source: bool, noisy: bool = True) -> torch.Tensor:
        old_pieces = before.source_pieces if as_source else before.target_pieces
        new_pieces = after.source_pieces if as_source else after.target_pieces
        rows = max(new_pieces.values()) + 1 + after.spare_entries
        if config.model_type != "marian":  # the others' spare rows are used up first
            rows = max(rows, len(matrix))
        return _rebuilt(matrix, old_pieces, new_pieces, rows, lambda piece: start_of(piece, as_source), noisy)

    encoder = network.get_encoder().embed_tokens.weight
    others = [network.get_input_embeddings(), network.get_decoder().embed_tokens, network.get_output_embeddings()]
    for matrix in {encoder, *(layer.weight for layer in others)}:
        matrix.data = rebuilt(matrix.data, as_source=matrix is encoder)
    if hasattr(network, "final_logits_bias"):
        bias = rebuilt(network.final_logits_bias.T, as_source=False, noisy=False)
        network.final_logits_bias = bias.T.contiguous()

    config.vocab_size = len(encoder)
    if hasattr(config, "decoder_vocab_size"):
        config.decoder_vocab_size = len(network.get_output_embeddings().weight)
    ids = new_ids(before.target_pieces, after.target_pieces)
    for settings in (config, network.generation_config):
        for key, id_ in renumbered_settings(settings.to_dict(), ids).items():
            setattr(settings, key, id_)
    if tasks := new.config.get("task_specific_params"):
        config.task_specific_params = tasks
    save_network(network, new, folder)


def _rebuilt(
    matrix: torch.Tensor,
    old: Mapping[str, int],
    new: Mapping[str, int],
    rows: int,
    start_of: Callable[[str], Start],
    noisy: bool,
) -> torch.Tensor:
    used = matrix[: max(old.values()) + 1]
    mean, deviation = used.mean(0), used.std(0)
    # Rows that no piece names are spare, and come last. They keep their values.
    rebuilt = matrix[(torch.arange(rows) + len(matrix) - rows).clamp(min=0)]
    ids = {before: after for before, after in new_ids(old, new).items() if before < len(matrix)}
    rebuilt[list(ids.values())] = matrix[list(ids)]
    for piece in new.keys() - old.keys():
        start = start_of(piece)
        row = mean + torch.tensor(list(start.weights.values())) @ (matrix[list(start.weights)] - mean)
        if noisy:
            draws = torch.randn(len(row), generator=torch.Generator().manual_seed(derived_seed(piece)))
            row += start.noise * deviation * draws
        rebuilt[new[piece]] = row
    return rebuilt
