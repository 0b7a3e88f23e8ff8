"""A new, untrained Marian in the OPUS-MT layout, for a pair that no pretrained model covers."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
lazy import torch
lazy from transformers import MarianConfig, MarianMTModel

from bt_hf.files import write_json
from bt_hf.models import spm
from bt_hf.recipe import ScratchSettings
lazy from bt_hf.models.network import quietly, save_weights


@dataclass(frozen=True)
class Size:
    up_to_pairs: float
    width: int
    feed_forward: int
    heads: int
    encoder_layers: int
    decoder_layers: int
    vocabulary: int  # a side
    dropout: float
    batch_tokens: int
    learning_rate: float
    max_steps: int


SIZES = {
    "tiny": Size(50_000, 192, 512, 4, 3, 2, 4_000, 0.2, 1_024, 2e-3, 3_000),
    "small": Size(500_000, 256, 1_024, 4, 6, 3, 8_000, 0.2, 4_096, 1e-3, 30_000),
    "base": Size(float("inf"), 512, 2_048, 8, 6, 6, 32_000, 0.1, 25_000, 7e-4, 100_000),
    "big": Size(float("inf"), 1_024, 4_096, 16, 6, 6, 32_000, 0.3, 25_000, 3e-4, 300_000),
}


def size_for(settings: ScratchSettings, pairs: int) -> Size:
    if settings.size != "auto":
        return SIZES[settings.size]
    return next(size for size in SIZES.values() if pairs <= size.up_to_pairs)


def save_new_model(
    bitext: pa.Table, source: str, target: str, size: Size, vocabulary_size: int, seed: int, folder: Path
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pieces = ["</s>", "<unk>"]
    for side, language in (("source", source), ("target", target)):
        model = spm.train(bitext[language], vocabulary_size, seed)
        (folder / f"{side}.spm").write_bytes(model.SerializeToString())
        pieces += spm.text_pieces(model)
    vocabulary = {piece: id_ for id_, piece in enumerate([*dict.fromkeys(pieces), "<pad>"])}
    write_json(folder / "vocab.json", vocabulary)
    write_json(
        folder / "tokenizer_config.json",
        {
            "tokenizer_class": "MarianTokenizer",
            "source_lang": source,
            "target_lang": target,
            "model_max_length": 512,
        },
    )

    torch.manual_seed(seed)
    network = MarianMTModel(marian_config(size, len(vocabulary)))
    network.get_input_embeddings().weight.data[-1] = 0  # the decoder starts from a zero <pad> row
    with quietly():
        save_weights(network, folder)


def marian_config(size: Size, rows: int) -> MarianConfig:
    return MarianConfig(
        vocab_size=rows,
        d_model=size.width,
        encoder_layers=size.encoder_layers,
        decoder_layers=size.decoder_layers,
        encoder_attention_heads=size.heads,
        decoder_attention_heads=size.heads,
        encoder_ffn_dim=size.feed_forward,
        decoder_ffn_dim=size.feed_forward,
        dropout=size.dropout,
        init_std=(3 * size.width) ** -0.5,
        activation_function="swish",
        scale_embedding=True,
        max_position_embeddings=512,
        eos_token_id=0,
        forced_eos_token_id=0,
        pad_token_id=rows - 1,
        decoder_start_token_id=rows - 1,
    )
