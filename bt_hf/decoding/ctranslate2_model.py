"""One CTranslate2 model, as a worker process holds it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import ctranslate2

from bt_hf.decoding.decoder import Batch, Hypothesis, Precision, Search
from bt_hf.errors import RunError


@dataclass(frozen=True)
class EngineSettings:
    folder: Path
    precision: Precision
    gpu: int | None
    threads: int
    start: list[int]
    eos: int
    unk: int
    banned: list[int]


class Engine:
    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings

    def __call__(self, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self, method)(*arguments)
        except (RuntimeError, ValueError, MemoryError) as error:
            raise RunError(f"CTranslate2 failed: {error}") from None

    @cached_property
    def _translator(self) -> ctranslate2.Translator:
        """Loaded by the first call, which is in the worker."""
        settings = self._settings
        return ctranslate2.Translator(
            str(settings.folder),
            device="cpu" if settings.gpu is None else "cuda",
            device_index=settings.gpu or 0,
            compute_type=settings.precision,
            inter_threads=1,  # several would repeat each other's random numbers
            intra_threads=settings.threads,
        )

    def score(self, sources: list[list[int]], targets: list[list[int]]) -> list[list[float]]:
        start = self._settings.start
        results = self._translator.score_batch(
            _as_tokens(sources),
            _as_tokens([start + ids for ids in targets]),
            max_input_length=0,
            max_batch_size=8,
        )
        return [result.log_probs[len(start) - 1 :] for result in results]

    def decode(self, batch: Batch, search: Search) -> list[Hypothesis]:
        hypotheses = []
        for result in self._results(search, batch):
            ids = [int(token) for token in result.hypotheses[0][len(self._settings.start) - 1 :]]
            finished = not ids or ids[-1] == self._settings.eos  # an empty source gets no output and no score
            hypotheses.append(Hypothesis(ids[:-1] if finished else ids, sum(result.scores), finished))
        return hypotheses

    def _results(self, search: Search, batch: Batch) -> list[Any]:
        settings, sources = self._settings, _as_tokens(batch.sources)
        forced = len(settings.start) - 1
        ctranslate2.set_random_seed(batch.seed)
        return self._translator.translate_batch(
            sources,
            _as_tokens([settings.start]) * len(sources),
            beam_size=search.beam_size,
            sampling_topk=search.sample_from,
            length_penalty=1,
            max_input_length=0,
            min_decoding_length=forced + 1,
            max_decoding_length=forced + batch.max_length,
            suppress_sequences=_as_tokens([[id_] for id_ in batch.banned(settings.banned, settings.unk)]),
            return_end_token=True,
            return_scores=True,
        )


def _as_tokens(rows: list[list[int]]) -> list[list[str]]:
    return [list(map(str, ids)) for ids in rows]
