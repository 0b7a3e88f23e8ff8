"""Translating monolingual text shard by shard, so that a kill loses one shard at most."""

import logging
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa
from datasets import Dataset

from bt_hf.corpus import write_arrow
from bt_hf.decoding.decoder import Search
from bt_hf.decoding.engines import Engines
from bt_hf.decoding.precision import CHECKED_SENTENCES, checked_precision
from bt_hf.decoding.translator import OnProgress, Translator
from bt_hf.files import derived_seed, read_json, write_json, written_aside
from bt_hf.models import Model
from bt_hf.progress import progress, without_bars_of
from bt_hf.ranks import Ranks
from bt_hf.recipe import GenerateSettings

log = logging.getLogger(__name__)

_CPU_SHARD = 4_000
_GPU_SHARD = 50_000


def search_of(settings: GenerateSettings) -> Search:
    return {
        "beam": Search(beam_size=settings.beam_size),
        "greedy": Search(),
        "top-k": Search(sample_from=settings.top_k),
        "sampling": Search(sample_from=0),
    }[settings.chosen_search]


def shards_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("shard-*.arrow"))


def translate_corpus(
    text: pa.Table, model: Model, settings: GenerateSettings, seed: int, folder: Path, ranks: Ranks
) -> dict[str, Any]:
    """Write the shards that `folder` lacks, with columns `row_id`, both languages, `score` and `finished`."""
    engines = Engines(model, ranks.alone(), settings.engine)
    plan = ranks.on_main(lambda: _plan(text, engines, settings, folder))
    size, search = plan["shard_size"], search_of(settings)
    files = [folder / f"shard-{number:06}.arrow" for number in range(plan["shards"])]
    missing = ranks.on_main(lambda: [number for number, file in enumerate(files) if not file.exists()])
    mine = {number: text.slice(number * size, size) for number in ranks.share(missing)}
    done = len(text) - sum(len(text.slice(number * size, size)) for number in missing)

    with Translator(engines, plan["precision"]) as translator:
        log.info("Translating %s lines with %s (%s)", f"{len(text):,}", model.name, translator.decoder.name)
        with progress("Translating", len(text), "lines", initial=done) as bar:
            for number, rows in mine.items():
                shard = _translate_shard(
                    rows,
                    translator,
                    search,
                    derived_seed(seed, number),
                    lambda n: bar.update(n * ranks.count),
                )
                with written_aside(files[number]) as aside:
                    write_arrow(shard.to_batches(), aside)
    return plan | {"engine": translator.decoder.name}


def _plan(text: pa.Table, engines: Engines, settings: GenerateSettings, folder: Path) -> dict[str, Any]:
    """Choices made once and kept with the shards, so that every rank and every resumed launch decodes alike."""
    file = folder / "plan.json"
    if not file.exists():
        size = settings.shard_size or (_CPU_SHARD if engines.ranks.gpu is None else _GPU_SHARD)
        sample = _spread(text[engines.model.source], CHECKED_SENTENCES)
        precision = checked_precision(engines, sample) if settings.quantize else "float32"
        write_json(
            file,
            {"rows": len(text), "shard_size": size, "shards": -(-len(text) // size), "precision": precision},
        )
    plan = read_json(file)
    if plan["precision"] not in ("float32", engines.fast_precision):  # begun on other hardware
        plan["precision"] = "float32"
    return plan


def _spread(column: pa.ChunkedArray, count: int) -> list[str]:
    return [column[row].as_py() for row in range(0, len(column), max(1, len(column) // count))][:count]


@without_bars_of(datasets)
def _translate_shard(
    rows: pa.Table, translator: Translator, search: Search, seed: int, on_progress: OnProgress
) -> pa.Table:
    model = translator.engines.model

    def translate(texts: list[str]) -> dict[str, Any]:
        translations = translator.translate_sentences(texts, search, seed, on_progress)
        return dict(zip((model.target, "score", "finished"), map(list, zip(*translations, strict=True)), strict=True))

    # The stage store is the cache. A fingerprint is given only to spare `datasets` hashing a live decoder.
    shard = Dataset(rows, fingerprint="text").map(
        translate,
        input_columns=model.source,
        batched=True,
        batch_size=None,
        keep_in_memory=True,
        load_from_cache_file=False,
        new_fingerprint="translated",
    )
    return shard.data.table.replace_schema_metadata()
