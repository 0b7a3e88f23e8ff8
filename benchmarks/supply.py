"""How fast our Python can feed a GPU: generation with an engine that answers at once, and steps that cost nothing."""

import time
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa

from benchmarks.measuring import heading, lines_of, measure_call, returned, row, shared
from bt_hf.decoding.ctranslate2_model import Engine

LINES, STEPS = 300_000, 2_000


class Echo:
    """In place of CTranslate2's Translator: each source is its own translation."""

    def translate_batch(self, sources: list[list[str]], *_: object, **__: object) -> list[SimpleNamespace]:
        return [SimpleNamespace(hypotheses=[source], scores=[0.0]) for source in sources]


class InstantEngine(Engine):
    _translator = Echo()


def news(count: int) -> pa.Table:
    """newstest2010 to 2014, over and over."""
    sides = {
        code: [line for year in range(2010, 2015) for line in lines_of(shared(f"data/news/newstest{year}.{code}"))]
        for code in ("en", "de")
    }
    pairs = pa.table(sides).take([number % len(sides["en"]) for number in range(count)])
    return pairs.append_column("row_id", pa.array(range(count)))


def generation(folder: str) -> float:
    """Lines a second from stored text to stored translations, with a GPU's batches."""
    from bt_hf.corpus.shards import LARGEST_SHARD, Origin, Text, cut_into_shards
    from bt_hf.decoding import ctranslate2_engine
    from bt_hf.decoding.decoder import GREEDY
    from bt_hf.decoding.engines import Engines
    from bt_hf.models import resolve_model
    from bt_hf.pipeline.back_translation import translate_text
    from bt_hf.pipeline.store import Store
    from bt_hf.ranks import Ranks, usable_cores
    from bt_hf.recipe import GenerateSettings

    model, store = (
        resolve_model(f"{folder}/model", "en", "de"),
        Store(Path(folder, "stages"), Ranks(cores=usable_cores())),
    )
    settings = GenerateSettings(quantize=False, shortlist=False)
    assert Engines(model, store.ranks).converted
    ctranslate2_engine.Engine, Engines.gpu_memory = InstantEngine, 2**36
    tables = cut_into_shards(news(LINES).to_batches(), LARGEST_SHARD)
    text = Text(tuple(store.shard_of(rows, Origin()) for rows in tables))
    started = time.perf_counter()
    translated = translate_text(store, "Translating", text, model, GREEDY, settings, seed=1)
    return len(translated) / (time.perf_counter() - started)


def training(folder: str, batch_tokens: str) -> float:
    """Target tokens a second from stored ids to the tensors of a step."""
    from bt_hf.models import resolve_model
    from bt_hf.ranks import Ranks
    from bt_hf.training.batches import Collator
    from bt_hf.training.mixing import mix_of
    from tests.fitting import corpus_of, examples_of

    model, size = resolve_model(f"{folder}/model", "en", "de"), int(batch_tokens)
    examples = examples_of(model, [corpus_of(news(LINES), Path(folder))], Path(folder))
    collator = Collator(examples, model.tokenizer, model.config["vocab_size"], Ranks())
    started = time.perf_counter()
    steps = enumerate(mix_of(examples.sizes, 1.0, 0.0, size, seed=1).steps(STEPS))
    tokens = sum(len(batch["answers"]) for number, step in steps for batch in collator.passes(step, number, size))
    return tokens / (time.perf_counter() - started)


def main(folder: Path) -> None:
    from bt_hf.models import scratch

    scratch.save_new_model(news(14_000), "en", "de", scratch.SIZES["tiny"], 16_000, 1, folder / "model")
    heading("Work", "A second")
    row("Generation, lines", returned(measure_call(generation, folder)))
    for size in (1_024, 16_384):
        row(f"Training, target tokens in batches of {size:,}", returned(measure_call(training, folder, size)))
