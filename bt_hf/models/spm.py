"""Training and editing SentencePiece models."""

import io
from collections.abc import Collection, Container, Mapping

import numpy as np
import pyarrow as pa
import sentencepiece
from sentencepiece import SentencePieceNormalizer
from sentencepiece.sentencepiece_model_pb2 import ModelProto, NormalizerSpec  # type: ignore[attr-defined]

from bt_hf.models.tokenizer import can_be_a_piece

_TRAINING_SAMPLE = 2_000_000  # lines
_ERRORS_ONLY = 2


def train(texts: pa.ChunkedArray, pieces: int, seed: int) -> ModelProto:
    """A unigram model that has every character of the texts, and normalises none of them."""
    characters = {c for chunk in texts.chunks for c in set("".join(chunk.to_pylist())) if can_be_a_piece(c)}
    if len(texts) > _TRAINING_SAMPLE:
        texts = texts.take(np.sort(np.random.default_rng(seed).choice(len(texts), _TRAINING_SAMPLE, False)))
    spec = NormalizerSpec.FromString(SentencePieceNormalizer(rule_name="nmt_nfkc").serialized_normalizer_spec())
    spec.precompiled_charsmap = charsmap_keeping(spec.precompiled_charsmap, characters)
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(text for chunk in texts.chunks for text in chunk.to_pylist()),
        model_writer=written,
        normalizer=SentencePieceNormalizer(normalizer_spec=spec),
        vocab_size=max(pieces, len(characters) * 2),
        hard_vocab_limit=False,  # a small corpus may not have so many pieces
        character_coverage=1.0,
        num_threads=8,  # fixed, because the pieces depend on it
        minloglevel=_ERRORS_ONLY,
    )
    model = ModelProto.FromString(written.getvalue())
    # The trainer saw only the sample, and it skips very long lines.
    add_pieces(model, dict.fromkeys(sorted(characters), lowest_score(model)))
    return model


def text_pieces(model: ModelProto) -> list[str]:
    return [entry.piece for entry in model.pieces if entry.type == entry.NORMAL]


def lowest_score(model: ModelProto) -> float:
    return min(entry.score for entry in model.pieces)


def add_pieces(model: ModelProto, scores: Mapping[str, float]) -> None:
    entries = {entry.piece: entry for entry in model.pieces}
    for piece, score in scores.items():
        if piece not in entries:
            model.pieces.add(piece=piece, score=score)
        elif entries[piece].type == entries[piece].UNUSED:
            entries[piece].type = entries[piece].NORMAL


def disable_pieces_outside(model: ModelProto, vocabulary: Container[str]) -> None:
    """Real checkpoints have pieces with no id, such as "▁—", which would still give <unk> once "—" has one."""
    for entry in model.pieces:
        if entry.type == entry.NORMAL and len(entry.piece) > 1 and entry.piece not in vocabulary:
            entry.type = entry.UNUSED


def charsmap_keeping(charsmap: bytes, characters: Collection[str]) -> bytes:
    """The compiled normalisation rules, without those that change any of the characters."""
    if not charsmap:
        return charsmap
    spec = NormalizerSpec(precompiled_charsmap=charsmap)
    normalizer = SentencePieceNormalizer(
        normalizer_spec=spec, add_dummy_prefix=False, escape_whitespaces=False, remove_extra_whitespaces=False
    )
    changed = {character for character in characters if normalizer.normalize(character) != character}
    if not changed:
        return charsmap
    rules = [(before, after) for before, after in normalizer.decompile() if changed.isdisjoint(before)]
    if not rules:
        return b""
    sentencepiece.set_min_log_level(_ERRORS_ONLY)
    compiled = SentencePieceNormalizer(norm_map=rules).serialized_normalizer_spec()
    return NormalizerSpec.FromString(compiled).precompiled_charsmap
