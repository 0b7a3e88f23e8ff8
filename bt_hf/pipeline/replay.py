"""Replay with no data: pairs that remind a model in training of what it knew at the start.

The backward model turns random pieces into sentences of the kind that it was trained on, and the starting model
translates them. The loss then holds the model in training to its earlier probabilities along those translations.
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bt_hf.corpus import spread
from bt_hf.corpus.reading import DROP_REASON, ROW_ID
from bt_hf.corpus.shards import LARGEST_SHARD, Origin, Shard, Text, cut_into_shards, rows_at
from bt_hf.decoding.decoder import GREEDY, Search
from bt_hf.files import derived_seed
from bt_hf.models import Model
from bt_hf.pipeline.back_translation import translate_text
from bt_hf.pipeline.corpora import Corpora
from bt_hf.pipeline.store import Step
from bt_hf.recipe import Recipe
from bt_hf.synthesis.filters import is_sound_replay
from bt_hf.synthesis.replay_text import are_unlike, random_lines

log = logging.getLogger(__name__)

_SAMPLING = Search(sample_from=10)
_ROUNDED_TO = 250  # so that a little more text finds its replay made
_PROBE_LINES = 200
_BATCH = 10_000
_TRIAL_LINES = 1_000
_FEWEST_UNLIKE = 0.25  # of the trial's samples; with fewer, the user's text covers what the model knew
_OWN_LINES = 50_000  # of each of the user's corpora, to compare the samples with


@dataclass(frozen=True)
class Replay:
    corpora: Corpora
    recipe: Recipe
    start: Model
    backward: Model

    def pairs(self, count: int, own_pairs: Sequence[Text]) -> Text:
        """About `count` pairs that are unlike the user's own. None at all if few samples are."""
        trial = self._sampled("replay", min(_rounded(count), _TRIAL_LINES))
        unlike_share = len(self._unlike(trial, own_pairs)) / len(trial)
        if unlike_share < _FEWEST_UNLIKE:
            log.info("  the training text covers what the model knew, so nothing is replayed")
            return Text(())
        return self._translated(self._unlike(self._sampled("replay", _rounded(count / unlike_share)), own_pairs))

    def probe(self) -> Text:
        """Other sentences of the same kind, which are never trained on."""
        return self._sampled("the drift probe", _PROBE_LINES)

    def _sampled(self, name: str, count: int) -> Text:
        store, source, target = self.corpora.store, self.start.source, self.start.target
        seed = derived_seed(self.recipe.seed, name)

        def draw(_: Path) -> dict[str, Any]:
            lines = random_lines(self.backward.tokenizer, seed)
            rows = (range(first, min(first + _BATCH, count)) for first in range(0, count, _BATCH))
            batches = (pa.record_batch({ROW_ID: ids, target: list(islice(lines, len(ids)))}) for ids in rows)
            return {"text": Text(tuple(store.shard_of(t, Origin()) for t in cut_into_shards(batches, LARGEST_SHARD)))}

        inputs = [self.backward.tokenizer_identity, seed, count]
        random_text = store.stage(Step("replay", f"Drawing random {target} for {name}", inputs), draw).text
        title = f"Sampling {count:,} {source} sentences for {name}"
        return translate_text(store, title, random_text, self.backward, _SAMPLING, self.recipe.generate, seed)

    def _unlike(self, samples: Text, own_pairs: Sequence[Text]) -> Text:
        store, source = self.corpora.store, self.start.source

        def select(_: Path) -> dict[str, Any]:
            own = [spread(pairs.table.select([source]), _OWN_LINES)[source].to_pylist() for pairs in own_pairs]
            unlike = are_unlike(samples.table[source].to_pylist(), list(chain(*own)), self.start.tokenizer)
            parts = rows_at(samples, np.flatnonzero(unlike))
            return {"text": Text(tuple(store.shard_of(rows, origin) for rows, origin in parts))}

        inputs = [samples.digest, [pairs.digest for pairs in own_pairs], self.start.tokenizer_identity]
        return store.stage(Step("replay", f"Selecting from {len(samples):,} sentences for replay", inputs), select).text

    def _translated(self, samples: Text) -> Text:
        store, source, target = self.corpora.store, self.start.source, self.start.target
        overlap = self.corpora.overlap()

        def keep_sound(shard: Shard) -> pa.Table:
            rows = shard.read()
            pairs = rows.select([source, target]).replace_schema_metadata()
            is_sound = list(
                map(is_sound_replay, *rows.select([source, target, DROP_REASON]).to_pydict().values(), strict=True)
            )
            return pairs.filter(np.array(is_sound, bool) & ~overlap.overlaps(pairs))

        title = f"Translating {len(samples):,} {source} sentences for replay"
        translated = translate_text(store, title, samples, self.start, GREEDY, self.recipe.generate, seed=0)
        step = Step("replay", f"Filtering replay, {source} to {target}", [source, self.corpora.overlap_key])
        return store.map(step, translated, keep_sound)


def _rounded(count: float) -> int:
    return math.ceil(count / _ROUNDED_TO) * _ROUNDED_TO
