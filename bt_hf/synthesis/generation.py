"""Translating monolingual text shard by shard, so that a kill loses one shard at most."""

import logging
from pathlib import Path
from typing import Any

import pyarrow as pa

from bt_hf.corpus import spread, write_arrow
from bt_hf.decoding.decoder import Search
from bt_hf.decoding.engines import Engines
from bt_hf.decoding.lines import translate_lines
from bt_hf.decoding.opening import open_translator
from bt_hf.decoding.precision import CHECKED_SENTENCES, checked_precision
from bt_hf.decoding.translator import OnProgress, Translator
from bt_hf.files import derived_seed, read_json, write_json, written_aside
from bt_hf.models import Model
from bt_hf.progress import progress
from bt_hf.ranks import Ranks
from bt_hf.recipe import GenerateSettings

log = logging.getLogger(__name__)

_CPU_SHARD = 4_000
_GPU_SHARD = 50_000
_FEWEST_FOR_SHORTLIST = 800
_LEXICON_ROWS = 40_000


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
    done = len(text) - sum(len(text.slice(number * size, size)) for number in missing)

    with (
        open_translator(model, ranks.alone(), settings.engine, precision=plan["precision"]) as translator,
        progress("Translating", len(text), "lines", initial=done) as bar,
    ):
        log.info("  with %s (%s)", model.name, translator.engine)
        for number in ranks.share(missing):
            rows, shard_seed = text.slice(number * size, size), derived_seed(seed, number)
            shard = _translated(rows, translator, search, shard_seed, lambda n: bar.update(n * ranks.count))
            with written_aside(files[number]) as aside:
                write_arrow(shard.to_batches(), aside)
        ranks.wait()
    return plan | {"engine": translator.engine}


def _plan(text: pa.Table, engines: Engines, settings: GenerateSettings, folder: Path) -> dict[str, Any]:
    """Choices made once and kept with the shards, so that every rank and every resumed launch decodes alike."""
    file = folder / "plan.json"
    if not file.exists():
        size = settings.shard_size or (_CPU_SHARD if engines.ranks.gpu is None else _GPU_SHARD)
        sample = spread(text[engines.model.source], CHECKED_SENTENCES)
        precision = checked_precision(engines, sample) if settings.quantize else "float32"
        write_json(file, {"shard_size": size, "shards": -(-len(text) // size), "precision": precision})
    plan = read_json(file)
    if plan["precision"] not in ("float32", engines.fast_precision):  # begun on other hardware
        plan["precision"] = "float32"
    return plan


def _translated(rows: pa.Table, translator: Translator, search: Search, seed: int, on_progress: OnProgress) -> pa.Table:
    translations = translate_lines(translator, rows[translator.source].to_pylist(), search, seed, on_progress)
    texts, scores, faults = zip(*translations, strict=True)
    made = {translator.target: texts, "score": pa.array(scores, pa.float32()), "finished": [not f for f in faults]}
    return pa.table({name: rows[name] for name in rows.column_names} | made)
