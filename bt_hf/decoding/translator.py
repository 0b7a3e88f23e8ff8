"""Text in, text out."""

from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from bt_hf.corpus import join_sentences, split_sentences
from bt_hf.decoding.batching import group_by_length, output_limit
from bt_hf.decoding.decoder import BEAM, Batch, Hypothesis, Precision, Search
from bt_hf.decoding.engines import Engines
from bt_hf.files import derived_seed

OnProgress = Callable[[float], object]


class Translation(NamedTuple):
    text: str
    score: float
    finished: bool


class Translator:
    """A loaded model. When its engines have several ranks, all of them make each call and share its work."""

    def __init__(self, engines: Engines, precision: Precision = "float32", vocabulary_map: Path | None = None):
        self.engines = engines
        self.decoder = engines.open(precision, vocabulary_map)
        self._codec = engines.model.codec

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.decoder.close()

    def translate_lines(
        self, lines: Sequence[str], search: Search = BEAM, on_progress: OnProgress | None = None
    ) -> list[Translation]:
        """Line for line, but a sentence at a time, because models drop sentences from longer input."""
        model = self.engines.model
        sentences = [split_sentences(line, model.source) if line.strip() else [] for line in lines]
        encoded = iter(self._codec.encode_sources([sentence for line in sentences for sentence in line]))
        parts = [[part for ids in islice(encoded, len(line)) for part in self._fitted(ids)] for line in sentences]
        sources = [part for line in parts for part in line]
        scale = len(lines) / max(len(sources), 1)
        report = (lambda count: on_progress(count * scale)) if on_progress else None
        translated = iter(self._as_text(self.decode(sources, search, 0, report)))
        return [_joined(list(islice(translated, len(line))), model.target) for line in parts]

    def translate_sentences(
        self, sentences: list[str], search: Search, seed: int, on_progress: OnProgress | None = None
    ) -> list[Translation]:
        """Each sentence whole. One that does not fit the model counts as unfinished."""
        encoded, room = self._codec.encode_sources(sentences), self._codec.room
        found = self._as_text(self.decode([ids[:room] for ids in encoded], search, seed, on_progress))
        return [t if len(ids) <= room else t._replace(finished=False) for t, ids in zip(found, encoded, strict=True)]

    def decode(
        self, sources: list[list[int]], search: Search, seed: int = 0, on_progress: OnProgress | None = None
    ) -> list[Hypothesis]:
        ranks = self.engines.ranks
        framed = [self._codec.frame(ids) for ids in sources]
        limits = [output_limit(len(ids), self._codec.room) for ids in sources]
        groups = ranks.share(group_by_length([len(ids) for ids in framed], search, self.engines.gpu_memory))
        batches = [
            Batch([framed[row] for row in rows], limits[rows[0]] + 1, derived_seed(seed, rows[0])) for rows in groups
        ]
        found: dict[int, Hypothesis] = {}
        for rows, hypotheses in zip(groups, self.decoder.decode(batches, search), strict=True):
            for row, hypothesis in zip(rows, hypotheses, strict=True):
                # The batch ran to the limit of its longest source.
                too_long = len(hypothesis.ids) > limits[row]
                found[row] = Hypothesis(hypothesis.ids[: limits[row]], hypothesis.score, not too_long)
            if on_progress:
                on_progress(len(rows) * ranks.count)
        found = {row: hypothesis for part in ranks.gather(found) for row, hypothesis in part.items()}
        return [found[row] for row in range(len(sources))]

    def _as_text(self, hypotheses: list[Hypothesis]) -> list[Translation]:
        texts = self._codec.decode([hypothesis.ids for hypothesis in hypotheses])
        return [Translation(text, h.score, h.finished) for text, h in zip(texts, hypotheses, strict=True)]

    def _fitted(self, ids: list[int]) -> list[list[int]]:
        """A sentence too long for the model, cut between words into parts that leave its output room."""
        if len(ids) <= self._codec.room:
            return [ids] if ids else []
        size = self._codec.room // 4
        parts: list[list[int]] = [[]]
        for word in self._codec.source_words(ids):
            for at in range(0, len(word), size):
                if len(parts[-1]) + len(word[at : at + size]) > size:
                    parts.append([])
                parts[-1] += word[at : at + size]
        return parts


def _joined(parts: list[Translation], language: str) -> Translation:
    text = join_sentences([part.text for part in parts if part.text], language)
    return Translation(text, sum(part.score for part in parts) / max(len(parts), 1), all(p.finished for p in parts))
