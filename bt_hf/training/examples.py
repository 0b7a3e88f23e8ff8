"""The corpora of a training: as text, and as token ids."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
lazy from datasets.table import InMemoryTable

from bt_hf.corpus.shards import Text
from bt_hf.models import FILLER, TAG
from bt_hf.training.mixing import CorpusSize, Origin, Sizes


@dataclass(frozen=True)
class Corpus:
    """A corpus in the mix."""

    pairs: Text  # with a column for each language
    origin: Origin
    weight: float = 1.0
    noise: bool = False
    tag: bool = False

    @property
    def reserved_tokens(self) -> list[str]:
        needed = {TAG: self.tag, FILLER: self.noise or self.origin == "empty"}
        return [token for token, is_needed in needed.items() if is_needed]


class Examples:
    """The tokenized corpora, end to end and memory-mapped."""

    def __init__(self, corpora: Sequence[Corpus], tokenized: Sequence[Text]) -> None:
        table = pa.concat_tables(text.table for text in tokenized)
        self.source_lengths, self.target_lengths = table["source_length"].to_numpy(), table["target_length"].to_numpy()
        counts = [CorpusSize(c.origin, c.weight, len(text)) for c, text in zip(corpora, tokenized, strict=True)]
        self.sizes = Sizes(counts, self.source_lengths, self.target_lengths)
        self.is_replayed = np.repeat([c.origin == "replay" for c in counts], [c.pairs for c in counts])
        self._table = InMemoryTable(table.select(["source", "target"]))

    def ids(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows' source ids end to end, and their target ids."""
        table = self._table.fast_gather(rows)
        source, target = (table[side].combine_chunks().flatten().to_numpy() for side in ("source", "target"))
        return source, target
