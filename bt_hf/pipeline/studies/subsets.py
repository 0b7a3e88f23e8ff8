"""Parts of the clean bitext, as files that a variant's recipe can name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bt_hf.corpus import paired
from bt_hf.corpus.shards import Text, rows_at
from bt_hf.pipeline.results import DEV
from bt_hf.pipeline.starting import Data
from bt_hf.pipeline.store import Step
from bt_hf.recipe import Source


@dataclass
class Subsets:
    """Subsets follow one shuffled order, whatever the seed, so a smaller one lies inside a larger."""

    data: Data
    bitext: Text
    first_source_first: bool = False

    def __len__(self) -> int:
        return len(self.bitext)

    @cached_property
    def sources(self) -> np.ndarray:
        """For each pair, the number of the source that it came from."""
        return np.repeat(
            [shard.origin.source for shard in self.bitext.shards], [shard.rows for shard in self.bitext.shards]
        )

    @property
    def dev(self) -> list[Source]:
        """One that was held out of the bitext becomes a file, so that every variant has the same."""
        recipe, dev = self.data.recipe, self.data.corpora.held_out[DEV]
        if isinstance(recipe.data.dev, list) and recipe.data.dev:
            return recipe.data.dev
        return self._files("Saving dev", dev.digest, lambda: {0: dev.table}, [1.0])

    def pairs(self, count: int) -> list[Source]:
        recipe = self.data.recipe
        pair = [recipe.source, recipe.target]
        if count == len(self):
            return recipe.data.bitext

        def by_source() -> dict[int, pa.Table]:
            rows = self._order()[:count]
            return {int(n): self._rows(rows[self.sources[rows] == n], pair) for n in np.unique(self.sources[rows])}

        key = [self.bitext.placed_digest, self.first_source_first, count]
        return self._files(
            f"Drawing {count:,} pairs", key, by_source, [source.weight for source in paired(recipe.data.bitext, pair)]
        )

    def targets(self, start: int, count: int) -> list[Source]:
        """The target side of the pairs that follow the first `start`."""
        languages = [self.data.recipe.target]
        return self._files(
            f"Drawing {count:,} targets",
            [self.bitext.placed_digest, self.first_source_first, start, count, languages],
            lambda: {0: self._rows(self._order()[start : start + count], languages)},
            [1.0],
        )

    def _rows(self, rows: np.ndarray, languages: list[str]) -> pa.Table:
        return pa.concat_tables(table.select(languages) for table, _ in rows_at(self.bitext, rows))

    def _order(self) -> np.ndarray:
        order = np.random.default_rng(0).permutation(len(self))
        return order[np.argsort(self.sources[order] > 0, kind="stable")] if self.first_source_first else order

    def _files(
        self, title: str, key: Any, tables: Callable[[], dict[int, pa.Table]], weights: Sequence[float]
    ) -> list[Source]:
        def write(folder: Path) -> dict[str, Any]:
            parts = tables()
            for number, table in parts.items():
                pq.write_table(table, folder / f"{number}.parquet")
            return {"numbers": list(parts)}

        stage = self.data.corpora.store.stage(Step("subset", title, key), write)
        return [
            Source(path=str(stage.folder / f"{number}.parquet"), weight=weights[number], check_language=False)
            for number in stage.result["numbers"]
        ]
