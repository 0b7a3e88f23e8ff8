"""opus-mt-de-en's shape with random weights, and made-up text of news lengths. Nothing is downloaded."""

import io
from pathlib import Path

import numpy as np
import sentencepiece

from bt_hf.files import write_json

ROWS, SIDE = 58_101, 32_000  # the joint vocabulary, and each SentencePiece model
_WORDS = [f"w{number}" for number in range(ROWS - 3)]
WORDS = {"source": _WORDS[: SIDE - 3], "target": _WORDS[::-1][: SIDE - 3]}


def save_model(folder: Path) -> Path:
    """It translates `xx` to `yy`, and every word is one piece."""
    from transformers import MarianMTModel

    from bt_hf.models.scratch import SIZES, marian_config

    config = marian_config(SIZES["base"], ROWS)
    config.init_std = 0.02
    MarianMTModel(config).save_pretrained(folder)
    for side, words in WORDS.items():
        proto = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(words),
            model_writer=proto,
            model_type="word",
            vocab_size=SIDE,
            character_coverage=1,
            minloglevel=2,
        )
        (folder / f"{side}.spm").write_bytes(proto.getvalue())
    pieces = ["</s>", "<unk>", *(f"▁{word}" for word in _WORDS), "<pad>"]
    write_json(folder / "vocab.json", {piece: id_ for id_, piece in enumerate(pieces)})
    write_json(folder / "tokenizer_config.json", {"tokenizer_class": "MarianTokenizer"})
    return folder


def sentences(side: str, lengths: np.ndarray) -> list[str]:
    rng, words = np.random.default_rng(1), np.array(WORDS[side])
    return [" ".join(words[rng.zipf(1.2, length) % len(words)]) for length in lengths]


def news_pairs(count: int) -> tuple[list[str], list[str]]:
    """Lengths of 28 pieces on average, with a spread of 15, and targets within about 15% of their sources."""
    rng = np.random.default_rng(1)
    lengths = rng.gamma(3.5, 8, count).clip(3, 120)
    return sentences("source", lengths.astype(int)), sentences(
        "target", (lengths * rng.normal(1, 0.15, count)).clip(2).astype(int)
    )
