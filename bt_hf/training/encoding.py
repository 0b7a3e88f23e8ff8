"""From pairs of text to token ids. Noise and the tag go on here, and only ever on a synthetic source."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bt_hf.corpus.shards import Shard, Text
from bt_hf.models import FILLER, Model
from bt_hf.synthesis.noise import noised_ids

TOO_LONG, UNKNOWN = "too long", "not in the vocabulary"


@dataclass(frozen=True)
class PairEncoder:
    model: Model
    empty_sources: bool = False
    tag: bool = False
    noise_seed: int | None = None

    def __call__(self, shard: Shard) -> pa.Table:
        """`source` is as the encoder reads it. `target` lacks the start ids, which move when a vocabulary grows."""
        model, tokenizer, rows = self.model, self.model.tokenizer, shard.read()
        source_texts, target_texts = rows[model.source].to_pylist(), rows[model.target].to_pylist()
        targets = tokenizer.encode_targets(target_texts)
        if self.empty_sources:
            sources = [[tokenizer.source_pieces[FILLER]]] * len(rows)
        elif self.noise_seed is not None:
            sources = noised_ids(source_texts, target_texts, tokenizer, model.source, self.noise_seed)
        else:
            sources = tokenizer.encode_sources(source_texts)

        pairs, dropped = [], Counter[str]()
        most, source_unk = tokenizer.max_tokens, tokenizer.source_pieces.get("<unk>", tokenizer.unk)
        for source, target in zip(sources, targets, strict=True):
            if len(source) > most or len(target) > most:
                dropped[TOO_LONG] += 1
            elif source_unk in source or tokenizer.unk in target:
                dropped[UNKNOWN] += 1
            else:
                pairs.append((tokenizer.frame(source, self.tag), [*target, tokenizer.eos]))

        source_ids, target_ids = (pa.array([pair[side] for pair in pairs], pa.list_(pa.int32())) for side in (0, 1))
        columns = {
            "source": source_ids,
            "target": target_ids,
            "source_length": source_ids.value_lengths(),
            "target_length": target_ids.value_lengths(),
        }
        return pa.table(columns, metadata={"dropped": json.dumps(dropped)})


def character_counts(texts: Sequence[Text], language: str) -> dict[str, int]:
    counts = np.zeros(sys.maxunicode + 1, np.int64)
    for shard in (shard for text in texts for shard in text.shards):
        joined = "".join(shard.read()[language].to_pylist())
        found = np.bincount(np.frombuffer(joined.encode("utf-32-le"), "<u4"))
        counts[: len(found)] += found
    return {chr(point): int(counts[point]) for point in np.flatnonzero(counts)}


def dropped_in(tokenized: Text) -> Counter[str]:
    """The pairs that `PairEncoder` left out, by reason."""
    counts = (Counter(json.loads(shard.read().schema.metadata[b"dropped"])) for shard in tokenized.shards)
    return sum(counts, Counter())
