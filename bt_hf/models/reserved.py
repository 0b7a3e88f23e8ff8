"""Giving a model the tag and the filler, each as one token."""

import copy
from collections.abc import Sequence
from pathlib import Path

import torch

from bt_hf.files import read_json, write_json
from bt_hf.models.general import GeneralTokenizer
from bt_hf.models.model import Model
from bt_hf.models.network import Network, load_network, save_network


def save_with_tokens(model: Model, tokens: Sequence[str], folder: Path) -> None:
    """Save a float32 copy of the model that knows the tokens. One that it knows already is reused."""
    network = load_network(model)
    new = [token for token in tokens if token not in model.tokenizer.source_pieces]
    if not new:
        save_network(network, model, folder)
    elif isinstance(model.tokenizer, GeneralTokenizer):
        _save_general(network, model, model.tokenizer, new, folder)
    else:
        _save_marian(network, model, new, folder)


def _save_general(network: Network, model: Model, tokenizer: GeneralTokenizer, new: list[str], folder: Path) -> None:
    grown = copy.deepcopy(tokenizer.pretrained)
    # Tokens that the tokenizer numbers but does not list go first, or the new ones would take their ids.
    unlisted = sorted(tokenizer.source_pieces.keys() - grown.get_vocab(), key=tokenizer.source_pieces.__getitem__)
    grown.add_tokens(unlisted + new, special_tokens=True)
    rows = network.get_input_embeddings().weight.shape[0]
    # Most of these models have spare rows, which the new tokens then take.
    if (lacking := max(grown.convert_tokens_to_ids(new)) + 1 - rows) > 0:
        _insert_rows(network, rows, lacking, like=tokenizer.unk)
    save_network(network, model, folder)
    grown.save_pretrained(folder)


def _save_marian(network: Network, model: Model, new: list[str], folder: Path) -> None:
    """The tokens go before `<pad>`: converters for other engines drop the last row, taking it for that."""
    vocabulary, pad = dict(model.tokenizer.source_pieces), model.tokenizer.pad
    rows = network.get_input_embeddings().weight.shape[0]
    at = pad if pad == rows - 1 and model.tokenizer.target_pieces is model.tokenizer.source_pieces else rows
    _insert_rows(network, at, len(new), like=vocabulary["<unk>"])
    save_network(network, model, folder)

    vocabulary |= {token: at + offset for offset, token in enumerate(new)}
    if at == pad:
        vocabulary["<pad>"] = pad + len(new)
        _move_pad(folder, pad, pad + len(new))
    write_json(folder / "vocab.json", dict(sorted(vocabulary.items(), key=lambda item: item[1])))


def _move_pad(folder: Path, old: int, new: int) -> None:
    for name in ("config.json", "generation_config.json"):
        config = read_json(folder / name)
        write_json(folder / name, {k: new if k.endswith("_token_id") and v == old else v for k, v in config.items()})
    # The tokenizer takes an id from this file in preference to the vocabulary.
    if (file := folder / "tokenizer_config.json").exists():
        settings = read_json(file)
        if str(old) in (added := settings.get("added_tokens_decoder", {})):
            added[str(new)] = added.pop(str(old))
        write_json(file, settings)


def _insert_rows(network: Network, at: int, count: int, like: int) -> None:
    """Not `resize_token_embeddings`, which can only append, and which discards an untied T5 head."""
    config = network.config
    tensors = [network.get_encoder().embed_tokens.weight]
    if getattr(config, "share_encoder_decoder_embeddings", True):
        tensors += [network.get_input_embeddings().weight, network.get_decoder().embed_tokens.weight]
        tensors += [network.get_output_embeddings().weight]
        if hasattr(network, "final_logits_bias"):
            network.final_logits_bias = _with_copies(network.final_logits_bias.T, at, count, like).T.contiguous()
        if hasattr(config, "decoder_vocab_size"):
            config.decoder_vocab_size += count
    for tensor in {id(tensor): tensor for tensor in tensors}.values():
        tensor.data = _with_copies(tensor.data, at, count, like)
    config.vocab_size += count


def _with_copies(rows: torch.Tensor, at: int, count: int, like: int) -> torch.Tensor:
    return torch.cat([rows[:at], rows[like].expand(count, -1), rows[at:]])
