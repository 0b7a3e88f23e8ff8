"""An encoder-decoder model as a translator."""

from dataclasses import replace
from itertools import islice

from bt_hf.decoding.batching import group_by_length, output_limit
from bt_hf.decoding.decoder import Batch, Hypothesis, Precision, Search
from bt_hf.decoding.engines import Engines
from bt_hf.decoding.holes import HoleFiller
from bt_hf.decoding.lines import joined
from bt_hf.decoding.translator import CUT_OFF, OnProgress, Translation, in_units
from bt_hf.decoding.unreadable import is_lost
from bt_hf.files import derived_seed


class Seq2SeqTranslator:
    def __init__(self, engines: Engines, precision: Precision = "float32"):
        self.engines = engines
        self.decoder = engines.open(precision)
        self.source, self.target, self.engine = engines.model.source, engines.model.target, self.decoder.name
        self._tokenizer = engines.model.tokenizer
        self._holes = HoleFiller(self._tokenizer, self.decoder)

    def would_lose(self, character: str) -> bool:
        return is_lost(self._tokenizer, character)

    def close(self) -> None:
        self.decoder.close()

    def translate(
        self, sentences: list[str], search: Search, seed: int, on_progress: OnProgress | None = None
    ) -> list[Translation]:
        parts = [self._fitted(ids) for ids in self._tokenizer.encode_sources(sentences)]
        sources = [part for sentence in parts for part in sentence]
        report = in_units(on_progress, len(sentences), len(sources))
        translated = iter(self._translate_ids(sources, search, seed, report))
        return [joined(list(islice(translated, len(sentence))), self.target) for sentence in parts]

    def batches(self, sources: list[list[int]], search: Search, seed: int = 0) -> list[tuple[list[int], Batch]]:
        """Each batch, after the numbers of its rows."""
        framed = [self._tokenizer.frame(ids) for ids in sources]
        groups = group_by_length(
            [len(ids) for ids in framed], search, self.engines.gpu_memory, self.engines.output_size
        )
        limits = (output_limit(len(sources[rows[0]]), self._tokenizer.max_tokens) + 1 for rows in groups)
        return [
            (rows, Batch([framed[row] for row in rows], limit, derived_seed(seed, rows[0])))
            for rows, limit in zip(groups, limits, strict=True)
        ]

    def decode(
        self,
        sources: list[list[int]],
        search: Search,
        seed: int = 0,
        on_progress: OnProgress | None = None,
        allows_unknown: bool = False,
    ) -> list[Hypothesis]:
        ranks = self.engines.ranks
        mine = ranks.share(self.batches(sources, search, seed))
        batches = [replace(batch, allows_unknown=allows_unknown) for _, batch in mine]
        limits = [output_limit(len(ids), self._tokenizer.max_tokens) for ids in sources]
        found: dict[int, Hypothesis] = {}
        for (rows, _), hypotheses in zip(mine, self.decoder.decode(batches, search), strict=True):
            for row, hypothesis in zip(rows, hypotheses, strict=True):
                # The batch ran to the limit of its longest source.
                too_long = len(hypothesis.ids) > limits[row]
                found[row] = Hypothesis(hypothesis.ids[: limits[row]], hypothesis.score, not too_long)
            if on_progress:
                on_progress(len(rows) * ranks.count)
        found = self._gathered(found)
        return [found[row] for row in range(len(sources))]

    def _translate_ids(
        self, sources: list[list[int]], search: Search, seed: int, on_progress: OnProgress | None
    ) -> list[Translation]:
        """An <unk> in a word is filled with a letter. A sentence with any other <unk> is searched again without it."""
        tokenizer = self._tokenizer
        hypotheses = self.decode(sources, search, seed, on_progress, allows_unknown=True)
        translations = self._as_text(hypotheses)
        holed = [row for row, hypothesis in enumerate(hypotheses) if tokenizer.unk in hypothesis.ids]
        mine = self.engines.ranks.share(holed)
        filled = self._gathered({r: self._holes.filled(tokenizer.frame(sources[r]), hypotheses[r].ids) for r in mine})
        again = [row for row in holed if filled[row] is None]
        redone = iter(self._as_text(self.decode([sources[row] for row in again], search, derived_seed(seed, "unk"))))
        for row in holed:
            text = filled[row]
            translations[row] = next(redone) if text is None else translations[row]._replace(text=text)
        return translations

    def _gathered[T](self, mine: dict[int, T]) -> dict[int, T]:
        return {row: value for part in self.engines.ranks.gather(mine) for row, value in part.items()}

    def _as_text(self, hypotheses: list[Hypothesis]) -> list[Translation]:
        texts = self._tokenizer.decode([hypothesis.ids for hypothesis in hypotheses])
        return [
            Translation(text, h.score, None if h.finished else CUT_OFF)
            for text, h in zip(texts, hypotheses, strict=True)
        ]

    def _fitted(self, ids: list[int]) -> list[list[int]]:
        """A sentence too long for the model, cut between words into parts that leave its output room."""
        if len(ids) <= self._tokenizer.max_tokens:
            return [ids] if ids else []
        size = self._tokenizer.max_tokens // 4
        parts: list[list[int]] = [[]]
        for word in self._tokenizer.source_words(ids):
            for at in range(0, len(word), size):
                if len(parts[-1]) + len(word[at : at + size]) > size:
                    parts.append([])
                parts[-1] += word[at : at + size]
        return parts
