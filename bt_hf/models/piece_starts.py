"""Where the embeddings of a new language's pieces start: among the old pieces that translate or spell them."""

from collections import Counter
from collections.abc import Mapping

import pyarrow as pa
import torch
from torch.nn.utils.rnn import pad_sequence

from bt_hf.models.embeddings import Start
from bt_hf.models.ibm_model import LONGEST_SENTENCE, translations
from bt_hf.models.marian import MarianTokenizer
from bt_hf.models.model import Model
from bt_hf.models.network import load_network, quietly
from bt_hf.models.tokenizer import Tokenizer
from bt_hf.models.vocabulary import character_start, without_marks

_PAIRS_ALIGNED, _PAIRS_TRANSLATED = 20_000, 4_000
_BATCH = 64
_TRANSLATION_WEIGHT = 0.9  # the rest goes to the spelling


def aligned_pieces(model: Model, taught: Tokenizer, pairs: pa.Table) -> dict[str, dict[int, float]]:
    """For each piece of the new language, the old ids that translate it, with their shares."""
    if len(model.lacks) > 1:
        return {}
    old, pairs = model.tokenizer, pairs.slice(0, _PAIRS_ALIGNED)
    sources, targets = pairs[model.source].to_pylist(), pairs[model.target].to_pylist()
    if model.lacks == [model.source]:
        if old.source_pieces is not old.target_pieces:
            return {}
        pieces, found = taught.source_pieces, translations(taught.encode_sources(sources), old.encode_targets(targets))
    else:
        known = old.encode_sources(sources)
        if isinstance(old, MarianTokenizer):
            # It has never written its source language, so the pieces to start from are those of its old target.
            known, targets = _translated(model, known[:_PAIRS_TRANSLATED]), targets[:_PAIRS_TRANSLATED]
        pieces, found = taught.target_pieces, translations(taught.encode_targets(targets), known)
    return {piece: found[id_] for piece, id_ in pieces.items() if id_ in found}


def piece_start(tokenizer: Tokenizer, piece: str, as_source: bool, aligned: Mapping[int, float]) -> Start:
    weights: Counter[int] = Counter()
    weights.update({id_: share * _TRANSLATION_WEIGHT for id_, share in aligned.items()})
    spelling = _old_pieces(piece, tokenizer.source_pieces if as_source else tokenizer.target_pieces)
    if len(piece) == 1 and not aligned:
        return character_start(tokenizer, piece, as_source)
    left = 1 - weights.total()
    for id_ in spelling:
        weights.update({id_: left / len(spelling)})
    # In a new script, the pieces that spell it are no more than a word start, and would make all pieces alike.
    spelt_in_full = len(spelling) > 1
    return Start(weights, noise=0.0 if spelt_in_full else 0.5 * left)


def _old_pieces(piece: str, vocabulary: Mapping[str, int]) -> list[int]:
    """The longest old pieces, from left to right. An unknown letter counts as its bare form, if that is known."""
    text = "".join(character if character in vocabulary else without_marks(character) for character in piece)
    ids, at = [], 0
    while at < len(text):
        end = next((end for end in range(len(text), at, -1) if text[at:end] in vocabulary), at + 1)
        if text[at:end] in vocabulary:
            ids.append(vocabulary[text[at:end]])
        at = end
    return ids


@quietly()
def _translated(model: Model, sources: list[list[int]]) -> list[list[int]]:
    """By greedy search. A sentence that is too long to align is left empty."""
    tokenizer, network = model.tokenizer, load_network(model)
    order = sorted(
        (row for row, ids in enumerate(sources) if len(ids) <= min(LONGEST_SENTENCE, tokenizer.max_tokens)),
        key=lambda row: len(sources[row]),
    )
    found: list[list[int]] = [[] for _ in sources]
    for rows in (order[at : at + _BATCH] for at in range(0, len(order), _BATCH)):
        framed = [torch.tensor(tokenizer.frame(sources[row])) for row in rows]
        inputs = pad_sequence(framed, batch_first=True, padding_value=tokenizer.pad)
        outputs = network.generate(
            inputs,
            attention_mask=inputs != tokenizer.pad,
            num_beams=1,
            do_sample=False,
            max_length=min(2 * inputs.shape[1] + 4, tokenizer.max_length),
        )
        for row, ids in zip(rows, outputs[:, 1:].tolist(), strict=True):
            found[row] = [id_ for id_ in ids if id_ not in (tokenizer.eos, *tokenizer.banned)]
    return found
