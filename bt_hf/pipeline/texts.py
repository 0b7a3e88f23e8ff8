"""The stages that turn the user's files into clean Arrow tables."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bt_hf import corpus
from bt_hf.errors import CorpusError
from bt_hf.files import digest_of_files
from bt_hf.models import Model
from bt_hf.pipeline.results import CountsRecord
from bt_hf.pipeline.store import Stage, Store
from bt_hf.recipe import CleanSettings, GenerateSettings, Source

log = logging.getLogger(__name__)

ROWS = "rows.arrow"
REJECTS = "dropped.tsv"
_DEV_SHARE, _LARGEST_DEV, _SMALLEST_DEV = 0.1, 1_000, 10
_LIKE_SAMPLE = 200_000


@dataclass(frozen=True)
class Text:
    file: Path
    digest: str  # of the rows alone, so that what was dropped on the way does not matter later

    @classmethod
    def of(cls, stage: Stage, name: str = ROWS) -> "Text":
        return cls(stage.folder / name, stage.result["digests"][name])

    @cached_property
    def table(self) -> pa.Table:
        return corpus.open_arrow(self.file)


def with_digests(folder: Path, **result: Any) -> dict[str, Any]:
    """The result of a stage that makes `Text`s."""
    return result | {"digests": {file.name: digest_of_files([file]) for file in folder.glob("*.arrow")}}


def with_counts(folder: Path, counts: corpus.Counts) -> dict[str, Any]:
    """The result of a stage that drops rows, which the log is told too."""
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.dropped.items())
    log.info("  kept %s of %s%s", f"{counts.kept:,}", f"{counts.read:,}", f" (dropped {reasons})" * bool(reasons))
    return with_digests(folder, counts=asdict(counts))


@dataclass
class Texts:
    """Reads a run's corpora. Nothing cleaned after `hold_out` has a sentence of the set held out."""

    store: Store
    settings: CleanSettings
    held_out: dict[str, Text] = field(default_factory=dict)
    counts: dict[str, CountsRecord] = field(default_factory=dict)

    def hold_out(self, name: str, sources: Sequence[Source], languages: Sequence[str]) -> None:
        def read(folder: Path) -> dict[str, Any]:
            corpus.write_arrow(corpus.read_whole(sources, languages).to_batches(), folder / ROWS)
            return with_digests(folder)

        inputs = self._fingerprint(sources, languages)
        self.held_out[name] = Text.of(self.store.stage("read", f"Reading {name}", inputs, read))

    def hold_out_of(self, name: str, bitext: Text, languages: Sequence[str]) -> Text:
        """Take a set from the bitext, the same for every seed, and return what is left of that."""

        def split(folder: Path) -> dict[str, Any]:
            rows = bitext.table
            size = min(round(len(rows) * _DEV_SHARE), _LARGEST_DEV)
            if size < _SMALLEST_DEV:
                raise CorpusError(f"{len(rows)} pairs are too few to hold out a dev set. Give one as `data.dev`.")
            chosen = np.sort(np.random.default_rng(0).choice(len(rows), size, replace=False))
            dev = rows_at(rows, chosen).select(languages)
            corpus.write_arrow(dev.to_batches(), folder / "dev.arrow")
            overlaps = corpus.HeldOut([dev]).overlaps
            left = corpus.write_arrow((batch.filter(~overlaps(batch)) for batch in rows.to_batches()), folder / ROWS)
            if not left:
                raise CorpusError("Every pair of the bitext shares a side with the dev set held out of it.")
            return with_digests(folder)

        stage = self.store.stage("split", f"Holding {name} out of the bitext", bitext.digest, split)
        self.held_out[name] = Text.of(stage, "dev.arrow")
        return Text.of(stage)

    def cleaned(
        self,
        name: str,
        sources: Sequence[Source],
        languages: Sequence[str],
        models: Sequence[Model],
        limit: int | None = None,
    ) -> Text:
        def too_long(language: str, texts: list[str]) -> np.ndarray:
            return np.any([model.tokenizer.too_long(texts, model.source == language) for model in models], axis=0)

        def clean(folder: Path) -> dict[str, Any]:
            counts = corpus.Counts()
            kept = corpus.clean(
                sources,
                languages,
                self.settings,
                counts,
                held_out=self.overlap(),
                too_long=too_long if models else None,
                limit=limit,
                rejects=folder / REJECTS,
            )
            corpus.write_arrow(kept, folder / ROWS)
            counts.require_most_kept(self.settings, name, folder / REJECTS)
            if not counts.kept:
                raise CorpusError(f"Nothing is left of {name} after cleaning. See {folder / REJECTS}.")
            return with_counts(folder, counts)

        tokenizers = [model.tokenizer_identity for model in models]
        inputs = [
            self._fingerprint(sources, languages),
            self.settings.model_dump(),
            self.overlap_key,
            tokenizers,
            limit,
        ]
        stage = self.store.stage("clean", f"Cleaning {name}", inputs, clean)
        self.counts[name] = self.counts_of(stage)
        return Text.of(stage)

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
        if count is None or len(text.table) <= count:
            return text
        like = (
            self.cleaned(f"sample {language}", settings.like, [language], [], _LIKE_SAMPLE) if settings.like else bitext
        )
        assert like, "a recipe gives one or the other"

        def select(folder: Path) -> dict[str, Any]:
            chosen = corpus.select_in_domain(text.table, language, like.table[language], count, seed)
            corpus.write_arrow(rows_at(text.table, chosen).to_batches(), folder / ROWS)
            return with_digests(folder)

        title = f"Selecting {count:,} in-domain lines of {name}"
        return Text.of(self.store.stage("select", title, [text.digest, like.digest, count, seed], select))

    def overlap(self) -> corpus.HeldOut:
        return corpus.HeldOut(text.table for text in self.held_out.values())

    @property
    def overlap_key(self) -> list[str]:
        return sorted(text.digest for text in self.held_out.values())

    def counts_of(self, stage: Stage) -> CountsRecord:
        rejects = stage.folder / REJECTS
        return CountsRecord(
            **stage.result["counts"], rejects=self.store.relative(rejects) if rejects.exists() else None
        )

    def _fingerprint(self, sources: Sequence[Source], languages: Sequence[str]) -> list[Any]:
        return [self.store.ranks.on_main(lambda: corpus.fingerprint(sources, languages)), languages]


def rows_at(table: pa.Table, rows: np.ndarray) -> pa.Table:
    """Not `take`, which first joins all the table's chunks in memory."""
    wanted = np.zeros(len(table), bool)
    wanted[rows] = True
    return table.filter(wanted)
