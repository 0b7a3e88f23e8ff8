"""From pairs of text to token ids. Noise and the tag go on here, and only ever on a synthetic source."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import datasets
import numpy as np
import pyarrow as pa
from datasets import Dataset, concatenate_datasets

from bt_hf.errors import CorpusError
from bt_hf.models import FILLER, TAG, Model
from bt_hf.progress import progress, without_bars_of
from bt_hf.synthesis.noise import noised_ids

_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Corpus:
    pairs: pa.Table  # with `row_id` and a column for each language
    kind: Literal["real", "synthetic", "empty"]
    weight: float = 1.0
    noise: bool = False
    tag: bool = False

    @property
    def reserved_tokens(self) -> list[str]:
        return [TAG] * self.tag + [FILLER] * (self.noise or self.kind == "empty")


class Examples:
    """The tokenized corpora, end to end and memory-mapped. Corpus `n` has the rows `spans[n]`."""

    def __init__(self, folder: Path, count: int) -> None:
        parts = [Dataset.from_file(str(folder / f"{number}.arrow")) for number in range(count)]
        ends = np.cumsum([len(part) for part in parts]).tolist()
        self.spans = list(map(range, [0, *ends], ends))
        self._table = concatenate_datasets(parts).data
        self.source_lengths = self._table["source_length"].to_numpy()
        self.target_lengths = self._table["target_length"].to_numpy()

    def ids(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows' source ids end to end, and their target ids."""
        table = self._table.fast_gather(rows)
        source, target = (table[side].combine_chunks().flatten().to_numpy() for side in ("source", "target"))
        return source, target


@without_bars_of(datasets)
def write_examples(corpora: Sequence[Corpus], model: Model, seed: int, folder: Path) -> None:
    folder.mkdir()
    with progress("Tokenizing", sum(len(corpus.pairs) for corpus in corpora), "pairs") as bar:
        for number, corpus in enumerate(corpora):

            def encode(rows: pa.Table, corpus: Corpus = corpus) -> pa.Table:
                bar.update(len(rows))
                return _encode(rows, corpus, model, seed)

            encoded = (
                Dataset(corpus.pairs, fingerprint="pairs")
                .with_format("arrow")
                .map(
                    encode,
                    batched=True,
                    batch_size=_ROWS_AT_ONCE,
                    remove_columns=corpus.pairs.column_names,
                    cache_file_name=str(folder / f"{number}.arrow"),
                    new_fingerprint="examples",  # the folder is new, so nothing stale can be found
                )
            )
            if not len(encoded):
                raise CorpusError(f"None of a corpus's {corpus.kind} pairs is short enough for {model.name}.")


def _encode(rows: pa.Table, corpus: Corpus, model: Model, seed: int) -> pa.Table:
    tokenizer = model.tokenizer
    targets = tokenizer.encode_targets(rows[model.target].to_pylist())
    if corpus.kind == "empty":
        sources = [[tokenizer.source_pieces[FILLER]]] * len(rows)
    else:
        sources = tokenizer.encode_sources(rows[model.source].to_pylist())
    if corpus.noise:
        add_noise = partial(noised_ids, tokenizer=tokenizer, language=model.source, seed=seed)
        sources = [add_noise(ids, row_id=id_) for ids, id_ in zip(sources, rows["row_id"].to_pylist(), strict=True)]
    before, after, max_tokens = (
        tokenizer.frame([], corpus.tag)[: -len(tokenizer.tail) or None],
        tokenizer.tail,
        tokenizer.max_tokens,
    )
    pairs = [(s, t) for s, t in zip(sources, targets, strict=True) if len(s) <= max_tokens and len(t) <= max_tokens]
    source = pa.array([before + ids + after for ids, _ in pairs], pa.list_(pa.int32()))
    target = pa.array([[*tokenizer.start, *ids, tokenizer.eos] for _, ids in pairs], pa.list_(pa.int32()))
    return pa.table(
        {
            "source": source,
            "target": target,
            "source_length": source.value_lengths(),
            "target_length": pa.array(target.value_lengths().to_numpy() - 1),  # as the decoder reads it
        }
    )
