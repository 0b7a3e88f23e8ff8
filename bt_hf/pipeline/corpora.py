"""The stages that turn the user's files into clean text."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bt_hf import corpus
from bt_hf.corpus.cleaner import Cleaner
from bt_hf.corpus.dropping import EARLY_CHECK_ROWS, drop_rows
from bt_hf.corpus.reading import documents
from bt_hf.corpus.shards import LARGEST_SHARD, Origin, Shard, Text, cut_into_shards, rows_at
from bt_hf.errors import CorpusError
from bt_hf.models import Model
from bt_hf.pipeline.results import CountsRecord
from bt_hf.pipeline.store import Step, Store
from bt_hf.pipeline.unchanged import unchanged_files
from bt_hf.recipe import CleanSettings, GenerateSettings, Source

log = logging.getLogger(__name__)

_REJECTS = "dropped.tsv"
_LIKE_SAMPLE = 200_000


@dataclass
class Corpora:
    """Reads a run's text. Nothing that is cleaned or filtered has a sentence of a set that is in `held_out` by then."""

    store: Store
    settings: CleanSettings
    largest_shard: int | None = None
    held_out: dict[str, Text] = field(default_factory=dict)
    counts: dict[str, CountsRecord] = field(default_factory=dict)

    def read_set(self, name: str, sources: Sequence[Source], languages: Sequence[str]) -> None:
        """A dev or test set, which is never filtered."""
        fingerprint, require_unchanged = unchanged_files(sources, languages, self.store.ranks)

        def read(_: Path) -> dict[str, Any]:
            rows = corpus.read_whole(sources, languages)
            require_unchanged()
            return {"text": self.store.text_of(rows)}

        self.held_out[name] = self.store.stage(Step("read", "Reading", ["whole", fingerprint], name), read).text

    def cleaned(
        self,
        name: str,
        sources: Sequence[Source],
        languages: Sequence[str],
        models: Sequence[Model],
        limit: int | None = None,
    ) -> Text:
        """With a `limit`, the sources are read only about as far as it takes to keep that many rows."""
        sources = corpus.paired(sources, languages)
        cleaner = Cleaner(languages, self.settings, self.overlap(), partial(_too_long, models) if models else None)
        rules = self.settings.model_dump(exclude={"max_dropped"})
        inputs = [languages, rules, self.overlap_key, [model.tokenizer_identity for model in models]]
        step, lines = Step("clean", f"Cleaning {name}", inputs), limit and limit + limit // 4
        while True:
            read, is_all = self._read(name, sources, languages, lines)
            if len(read) > 4 * EARLY_CHECK_ROWS:  # so a hopeless corpus is refused before all of it is cleaned
                self._clean(name, step, read.head(EARLY_CHECK_ROWS), cleaner, limit)
            text = self._clean(name, step, read, cleaner, limit)
            if is_all or len(text) == limit:
                break
            lines = 2 * len(read)
        if not len(text):
            raise CorpusError(f"Nothing is left of {name} after cleaning. See {self.rejects_of(self.counts[name])}.")
        return text

    def monolingual(
        self,
        sources: Sequence[Source],
        language: str,
        models: Sequence[Model],
        settings: GenerateSettings,
        bitext: Text | None,
        seed: int,
    ) -> Text:
        """The cleaned lines to translate: all, the first so many, or those most like the bitext or a sample."""
        name, count = f"monolingual {language}", settings.max_sentences
        text = self.cleaned(name, sources, [language], models, count if settings.select == "first" else None)
        if count is None or len(text) <= count:
            return text
        like = bitext
        if settings.like:
            like = self.cleaned(f"sample {language}", settings.like, [language], [], _LIKE_SAMPLE)
        assert like, "a recipe gives one or the other"

        def select(_: Path) -> dict[str, Any]:
            chosen = corpus.select_in_domain(text.table, language, like.table[language], count, seed)
            parts = rows_at(text, chosen, self.largest_shard or LARGEST_SHARD)
            return {"text": Text(tuple(self.store.shard_of(rows, origin) for rows, origin in parts))}

        inputs = [text.placed_digest, like.digest, count, seed, self.largest_shard]
        return self.store.stage(Step("select", f"Selecting {count:,} in-domain lines of {name}", inputs), select).text

    def kept(
        self, name: str, judged: Text, languages: Sequence[str], limit: int | None = None
    ) -> tuple[Text, CountsRecord]:
        """The rows that have no `drop_reason` and are no duplicates. The others are counted, and written out."""

        def keep(folder: Path) -> dict[str, Any]:
            counts = corpus.Counts()
            parts = ((shard.origin.document, shard.read()) for shard in judged.shards)
            tables = drop_rows(parts, languages, counts, folder / _REJECTS, limit)
            kept = zip(tables, judged.shards, strict=False)  # a limit ends the tables early
            text = Text(tuple(self.store.shard_of(rows, shard.origin) for rows, shard in kept))
            log.info("  kept %s", counts_in_words(counts.kept, counts.read, counts.dropped))
            return {"text": text, "counts": asdict(counts)}

        stage = self.store.stage(Step("keep", f"Counting {name}", [judged.placed_digest, limit]), keep)
        return stage.text, CountsRecord(**stage.result["counts"], rejects=self.store.relative(stage.folder / _REJECTS))

    def overlap(self) -> corpus.HeldOut:
        return corpus.HeldOut(text.table for text in self.held_out.values())

    @property
    def overlap_key(self) -> list[str]:
        return sorted(text.digest for text in self.held_out.values())

    def rejects_of(self, counts: CountsRecord) -> Path:
        return self.store.root.parent / str(counts.rejects)

    def _clean(self, name: str, step: Step, read: Text, cleaner: Cleaner, limit: int | None) -> Text:
        judged = self.store.map(step, read, partial(_clean_shard, cleaner), in_workers=True)
        text, counts = self.kept(name, judged, cleaner.languages, limit)
        corpus.Counts(counts.read, counts.kept, counts.dropped).require_most_kept(
            self.settings, name, self.rejects_of(counts)
        )
        self.counts[name] = counts
        return text

    def _read(
        self, name: str, sources: Sequence[Source], languages: Sequence[str], lines: int | None
    ) -> tuple[Text, bool]:
        """The sources' shards, as many as hold that many lines, and whether that is all of them."""
        shards: list[Shard] = []
        lines_before = 0
        for number, source in enumerate(sources):
            wanted = lines and lines - len(Text(tuple(shards)))
            if wanted is not None and wanted <= 0:
                return Text(tuple(shards)), False
            title = f"Reading {name}" if len(sources) == 1 else f"Reading source {number + 1} of {name}"
            text, result = self._read_source(title, source, languages, wanted)
            for shard in text.shards:
                origin = Origin(number, shard.origin.document, lines_before + shard.origin.lines_before)
                shards.append(replace(shard, origin=origin))
            if not result["is_all"]:
                return Text(tuple(shards)), False
            lines_before += result["lines"]
        return Text(tuple(shards)), True

    def _read_source(
        self, title: str, source: Source, languages: Sequence[str], lines: int | None
    ) -> tuple[Text, dict[str, Any]]:
        fingerprint, require_unchanged = unchanged_files([source], languages, self.store.ranks)
        largest = self.largest_shard or LARGEST_SHARD

        def read(_: Path) -> dict[str, Any]:
            shards: list[Shard] = []
            rows = lines_before = 0
            is_all = True
            for document in documents(source, languages, self.settings):
                for table in cut_into_shards(document.batches(), largest):
                    shards.append(self.store.shard_of(table, Origin(0, document.name, lines_before)))
                    rows += len(table)
                    if not (is_all := lines is None or rows < lines):
                        break
                lines_before += document.lines_read
                if not is_all:
                    break
            require_unchanged()
            return {"text": Text(tuple(shards)), "lines": lines_before, "is_all": is_all}

        inputs = [fingerprint, self.settings.model_dump(include={"mismatched", "non_text"}), largest, lines]
        stage = self.store.stage(Step("read", title, inputs), read)
        return stage.text, stage.result


def counts_in_words(kept: int, read: int, dropped: dict[str, int]) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())
    return f"{kept:,} of {read:,}" + (f" (dropped {reasons})" if reasons else "")


def _clean_shard(cleaner: Cleaner, shard: Shard) -> pa.Table:
    return cleaner(shard.read())


def _too_long(models: Sequence[Model], language: str, texts: list[str]) -> np.ndarray:
    return np.any([model.tokenizer.too_long(texts, model.source == language) for model in models], axis=0)
