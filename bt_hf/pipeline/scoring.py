"""Translating dev and test sets with a saved model, in float32 and with its whole vocabulary."""

import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from bt_hf import corpus
from bt_hf.decoding.decoder import BEAM, GREEDY, Search
from bt_hf.decoding.lines import translate_set
from bt_hf.decoding.opening import open_translator
from bt_hf.files import remove
from bt_hf.models import Model
from bt_hf.pipeline.store import Store
from bt_hf.pipeline.texts import ROWS, Text, with_digests
from bt_hf.recipe.generation import Engine

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scorer:
    store: Store
    engine: Engine

    def translations(self, model: Model, system: str, text: Text, name: str, search: Search = BEAM) -> Text:
        """The stage that holds a system's translation of a set."""
        ranks = self.store.ranks

        def translate(folder: Path) -> dict[str, Any]:
            with open_translator(model, ranks, self.engine) as translator:
                lines = translate_set(translator, text.table[model.source].to_pylist(), search)
            table = pa.table({"translation": lines})
            ranks.on_main(lambda: corpus.write_arrow(table.to_batches(), folder / ROWS))
            return ranks.on_main(lambda: with_digests(folder))

        title = f"Translating {name} with {system}, {model.source} to {model.target}"
        inputs = [model.identity, text.digest, model.source, self.engine, asdict(search)]
        return Text.of(self.store.long_stage("score", title, inputs, translate))

    def quick_translations(self, model: Model, sets: list[list[str]], scratch: Path) -> list[list[str]]:
        """For checks during training: greedy, and with a conversion that is not kept."""
        ranks = self.store.ranks
        with open_translator(model, ranks, self.engine, cache=scratch) as translator:
            translations = [translate_set(translator, lines, GREEDY) for lines in sets]
        ranks.on_main(lambda: remove(scratch))
        return translations
