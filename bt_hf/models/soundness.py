"""Refusing a checkpoint that would load and then write garbage, or fail only after the long work."""

from collections.abc import Container
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from sentencepiece import SentencePieceProcessor

from bt_hf.errors import ModelError
from bt_hf.files import read_json
from bt_hf.models.model import Model, weight_files

_HEAD = "lm_head.weight"
_EMBEDDINGS = ("model.shared.weight", "model.decoder.embed_tokens.weight")
_ROWS_COMPARED = 256

# A SentencePiece model lists its commonest pieces first. A real OPUS-MT vocabulary lacks 2 of these 1,000.
_PIECES_COMPARED = 1_000
_MOST_PIECES_MISSING = 0.1


def require_sound_vocabulary(model: Model) -> None:
    """Marian and M2M-100 cut text with one file and number the pieces with another."""
    tokenizer = model.tokenizer
    if not (model.folder / "vocab.json").exists():
        return
    for name, pieces in (
        ("source.spm", tokenizer.source_pieces),
        ("target.spm", tokenizer.target_pieces),
        ("sentencepiece.bpe.model", tokenizer.source_pieces),
    ):
        if (file := model.folder / name).exists() and (missing := _share_missing(file, pieces)) > _MOST_PIECES_MISSING:
            raise ModelError(
                f"The vocabulary of {model.name} lacks {missing:.0%} of the commonest pieces of its {name}, "
                "so they are from different models. Copy all of its tokenizer files again, from one checkpoint."
            )
    entries, rows = max(read_json(model.folder / "vocab.json").values()) + 1, model.config.get("vocab_size")
    if rows and entries > rows:
        raise ModelError(
            f"The vocab.json of {model.name} has {entries:,} entries, but its config.json has room for {rows:,}, "
            "so they are from different models. Copy all of its files again, from one checkpoint."
        )


def require_sound_weights(model: Model) -> None:
    """Without torch, so pytorch_model.bin is checked only by `load_network`."""
    if not weight_files(model.folder):
        raise ModelError(f"{model.name} has no weights: expected model.safetensors or pytorch_model.bin.")
    for file in weight_files(model.folder):
        if file.stat().st_size < 1024 and file.read_bytes().startswith(b"version https://git-lfs"):
            raise ModelError(f"{file} is only a Git LFS pointer. Run `git lfs pull` in its folder.")
    rows: dict[str, np.ndarray] = {}
    for file in model.folder.glob("model*.safetensors"):
        try:
            rows |= _first_rows(file)
        except SafetensorError as error:
            raise ModelError(f"{file} is damaged ({error}). Download or copy it again.") from error
    embeddings = next((rows[name] for name in _EMBEDDINGS if name in rows), None)
    if _HEAD in rows and embeddings is not None:
        require_declared_head(model, tied=np.array_equal(rows[_HEAD], embeddings))


def require_declared_head(model: Model, tied: bool) -> None:
    """transformers uses a stored head even where the config ties it. Only Flan-T5 and its kin mean it to."""
    if not tied and model.config["model_type"] == "marian" and model.config.get("tie_word_embeddings", True):
        raise ModelError(
            f"The config of {model.name} ties its output layer to its embeddings, but its weights hold another one, "
            f"so it may write garbage. Take a newer revision, or delete `{_HEAD}` from the weights. "
            "If that layer was trained on purpose, set `tie_word_embeddings` to false in config.json."
        )


def _share_missing(file: Path, vocabulary: Container[str]) -> float:
    model = SentencePieceProcessor(model_proto=file.read_bytes())
    ids = range(min(model.get_piece_size(), _PIECES_COMPARED))
    used = [id_ for id_ in ids if not (model.is_control(id_) or model.is_byte(id_) or model.is_unused(id_))]
    return sum(model.id_to_piece(id_) not in vocabulary for id_ in used) / len(used)


def _first_rows(file: Path) -> dict[str, np.ndarray]:
    with safe_open(file, "numpy") as weights:
        slices = {name: weights.get_slice(name) for name in {_HEAD, *_EMBEDDINGS}.intersection(weights.keys())}
        return {
            name: matrix[: min(_ROWS_COMPARED, matrix.get_shape()[0])]
            for name, matrix in slices.items()
            if matrix.get_dtype() != "BF16"  # NumPy has no such type
        }
