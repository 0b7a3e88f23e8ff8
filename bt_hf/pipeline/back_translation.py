"""The stages that give synthetic pairs: made by a backward model, or made earlier or elsewhere."""

import logging
import threading
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from bt_hf import corpus
from bt_hf.corpus.reading import DROP_REASON, ROW_ID
from bt_hf.corpus.shards import LARGEST_SHARD, Origin, Shard, Text, cut_into_shards
from bt_hf.decoding.decoder import Precision, Search
from bt_hf.decoding.lines import translate_lines
from bt_hf.decoding.opening import fastest_precision, open_translator
from bt_hf.decoding.precision import CHECKED_SENTENCES
from bt_hf.decoding.resolving import AnyModel
from bt_hf.decoding.translator import Translator
from bt_hf.errors import CorpusError
from bt_hf.files import derived_seed, digest_of_files
from bt_hf.models import Model
from bt_hf.pipeline.corpora import Corpora, counts_in_words
from bt_hf.pipeline.layout import WORK
from bt_hf.pipeline.results import CountsRecord
from bt_hf.pipeline.store import Step, Store
from bt_hf.recipe import GenerateSettings, Source
from bt_hf.synthesis.dataset import Config, find_config
from bt_hf.synthesis.filters import PairFilter, usual_ratio
from bt_hf.synthesis.search import search_of

log = logging.getLogger(__name__)

_FEWEST_KEPT = 0.1  # of the back-translations; what is left of fewer is a fluke of the filters
_SHARDS_AT_ONCE = 3  # one with the engine, one being tokenized and one being written
_TRIAL_LINES = 2_000  # of a long text, translated and filtered before the rest


@dataclass(frozen=True)
class Synthetic:
    pairs: Text  # `row_id`, both languages and `score`
    source: str
    target: str
    counts: CountsRecord
    search: str = "none"
    engine: str | None = None
    has_empty_sources: bool = False
    is_foreign: bool = False  # made by something other than bt_hf
    weight: float = 1.0


def synthesize(
    corpora: Corpora,
    text: Text,
    source: str,
    target: str,
    backward: AnyModel | None,
    settings: GenerateSettings,
    seed: int,
) -> Synthetic:
    """Pair each line with its back-translation or, with no model, with an empty source."""
    if not backward:
        return _with_empty_sources(corpora, text, source, target)
    search, search_name = search_of(settings, backward)
    name = f"synthetic {source}-{target} pairs"
    is_long = len(text) > 25 * _TRIAL_LINES
    for lines in [text.head(_TRIAL_LINES), text] if is_long else [text]:
        title = f"Back-translating {len(lines):,} lines, {target} to {source}"
        translated = translate_text(corpora.store, title, lines, backward, search, settings, seed)
        pairs, counts = filtered(corpora, name, translated, source, target)
    engine = translated.shards[0].read().schema.metadata[b"engine"].decode()
    return Synthetic(pairs, source, target, counts, search_name, engine)


def translate_text(
    store: Store, title: str, text: Text, model: AnyModel, search: Search, settings: GenerateSettings, seed: int
) -> Text:
    """Each row with its translation, `score` and `drop_reason`."""
    precision = precision_for(store, text, model, settings)
    step = translation_step(title, model, search, settings, seed)
    opening = threading.Lock()
    with ExitStack() as stack:

        @cache
        def translator() -> Translator:
            replies = replies_folder(model, store.folder_of(step), store.ranks.index)
            options: dict[str, Any] = {"precision": precision, "shortlist": settings.shortlist, "cache": replies}
            opened = stack.enter_context(open_translator(model, store.ranks.alone(), settings.engine, **options))
            log.info("  with %s (%s)", model.name, opened.engine)
            return opened

        def translate(shard: Shard) -> pa.Table:
            with opening:
                opened = translator()
            rows = shard.read()
            lines, shard_seed = rows[model.source].to_pylist(), derived_seed(_search_seed(search, seed), shard.digest)
            found = translate_lines(opened, lines, search, shard_seed, store.advance)
            columns = {
                ROW_ID: rows[ROW_ID],
                model.source: rows[model.source],
                model.target: pa.array([one.text for one in found], pa.string()),
                "score": pa.array([one.score for one in found], pa.float32()),
                DROP_REASON: pa.array([one.fault for one in found], pa.string()),
            }
            return pa.table(columns, metadata={"engine": opened.engine})

        return store.map(step, text, translate, threads=_SHARDS_AT_ONCE if isinstance(model, Model) else 1)


def translation_step(title: str, model: AnyModel, search: Search, settings: GenerateSettings, seed: int) -> Step:
    """Noise and the tag are not in its key, so methods that differ only in those share one decode."""
    speed = settings.model_dump(include={"engine", "quantize", "shortlist"})
    inputs = [model.identity, model.source, model.target, asdict(search), speed, _search_seed(search, seed)]
    return Step("translate", title, inputs)


def filtered(
    corpora: Corpora, name: str, pairs: Text, source: str, target: str, judged: bool = True
) -> tuple[Text, CountsRecord]:
    """The pairs that are fit to train on. Those that are not `judged` lose only the sentences of dev and test."""
    # From the first rows alone, so that added text does not change what becomes of the earlier.
    first = pairs.head(500).table
    ratio = usual_ratio(first[source].to_pylist(), first[target].to_pylist()) if judged else None
    step = Step("filter", f"Filtering {name}", [source, target, ratio, corpora.overlap_key])
    verdicts = corpora.store.map(step, pairs, PairFilter(source, target, corpora.overlap(), ratio), in_workers=True)
    kept, counts = corpora.kept(name, verdicts, [source, target])
    if counts.kept <= _FEWEST_KEPT * counts.read:
        raise CorpusError(
            f"Too few of the {name} are fit to train on: {counts_in_words(counts.kept, counts.read, counts.dropped)}. "
            f"See {corpora.rejects_of(counts)}. Check that the backward model can translate this text."
        )
    if counts.kept < counts.read / 2:
        log.warning("Most of the %s were dropped. See %s.", name, corpora.rejects_of(counts))
    return kept, counts


def made_earlier(
    corpora: Corpora, name: str, given: Source, source: str, target: str, models: list[Model]
) -> Synthetic:
    """A corpus of `data.synthetic`. One that bt_hf did not make is cleaned as a bitext is."""
    config = find_config(given, source, target)
    if not config:
        cleaned = corpora.cleaned(name, [given], [source, target], models)
        pairs, counts = filtered(corpora, name, cleaned, source, target)
        corpora.counts[f"{name}, once clean"] = counts
        return Synthetic(pairs, source, target, counts, is_foreign=True, weight=given.weight)
    text = _read_config(corpora.store, name, config, source, target)
    is_empty = not any(text.head(1).table[source].to_pylist())
    pairs, corpora.counts[name] = filtered(corpora, name, text, source, target, judged=not is_empty)
    return Synthetic(pairs, source, target, corpora.counts[name], has_empty_sources=is_empty, weight=given.weight)


def replies_folder(model: AnyModel, stage: Path, rank: int) -> Path | None:
    """Where a server's replies are kept until their stage is finished, so that a kill loses no paid work."""
    return None if isinstance(model, Model) else stage / WORK / f"replies-{rank}"


def _search_seed(search: Search, seed: int) -> int:
    return derived_seed(seed, "search") if search.is_random else 0


def precision_for(store: Store, text: Text, model: AnyModel, settings: GenerateSettings) -> Precision:
    """Checked once for a model and kept, so that every rank, every launch and all added text decode alike."""
    if not settings.quantize or not isinstance(model, Model) or len(text) < CHECKED_SENTENCES:
        return "float32"

    def check(_: Path) -> dict[str, Any]:
        sample = corpus.spread(text.table, CHECKED_SENTENCES)[model.source].to_pylist()
        return {"precision": fastest_precision(model, store.ranks.alone(), settings.engine, sample)}

    inputs = [model.identity, settings.engine, store.ranks.gpu is None]
    step = Step("precision", f"Choosing a precision, {model.source} to {model.target}", inputs)
    return store.stage(step, check).result["precision"]


def _with_empty_sources(corpora: Corpora, text: Text, source: str, target: str) -> Synthetic:
    def add_source(shard: Shard) -> pa.Table:
        return shard.read().append_column(source, pa.repeat("", shard.rows))

    pairs = corpora.store.map(Step("empty", "Adding empty sources", source), text, add_source)
    kept, counts = filtered(corpora, "pairs with an empty source", pairs, source, target, judged=False)
    return Synthetic(kept, source, target, counts, has_empty_sources=True)


def _read_config(store: Store, name: str, config: Config, source: str, target: str) -> Text:
    digest = store.ranks.on_main(lambda: digest_of_files(config.files))

    def read(_: Path) -> dict[str, Any]:
        tables = cut_into_shards(config.read(source, target), LARGEST_SHARD)
        text = Text(tuple(store.shard_of(rows, Origin(document=name)) for rows in tables))
        if digest_of_files(config.files) != digest:
            raise CorpusError(f"{config.files[0].parent} changed while it was being read. Run again.")
        return {"text": text}

    return store.stage(Step("read", f"Reading {name}", [digest, source, target]), read).text
