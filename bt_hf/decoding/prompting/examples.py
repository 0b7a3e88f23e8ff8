"""Finding the pairs of a bitext that resemble a sentence, by the rare words and word pairs that they share."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from bt_hf.corpus.tokens import mixed, tokenize
from bt_hf.decoding.prompting.prompts import Pair
from bt_hf.files import digest_of

SHOWN = 3
_MAX_PAIRS = 200_000  # a larger bitext is sampled evenly
_MAX_CHARACTERS = 300  # of a side, since every example is paid for in every request
_MAX_POSTINGS = 200  # of a term. It bounds the cost of a look-up, and so common a term says little.
_ROWS_AT_ONCE = 5000


class Examples:
    """An inverted index of the source side, scored by inverse document frequency."""

    def __init__(self, pairs: pa.Table, source: str, target: str) -> None:
        self._language = source
        self._pairs = _candidates(pairs, source, target)
        self.digest = digest_of(self._pairs)
        terms, rows = self._terms([text for text, _ in self._pairs])
        order = np.lexsort((rows, terms))
        terms, rows = terms[order], rows[order]
        is_first = (terms != np.roll(terms, 1)) | (rows != np.roll(rows, 1))
        self._postings = rows[is_first]
        self._vocabulary, self._starts, self._counts = np.unique(terms[is_first], return_index=True, return_counts=True)
        self._weights = np.log1p(len(self._pairs) / self._counts) ** 2
        self._norms = np.sqrt(np.bincount(self._postings, self._weights.repeat(self._counts)))

    def like(self, sentences: list[str]) -> Iterator[list[Pair]]:
        """For each sentence, up to `SHOWN` pairs, with the most similar last and so nearest to it."""
        terms, rows = self._terms(sentences)
        entries = np.searchsorted(self._vocabulary, terms)
        known = entries < len(self._vocabulary)
        known[known] = self._vocabulary[entries[known]] == terms[known]
        bounds = np.searchsorted(rows[known], np.arange(len(sentences) + 1))
        entries = entries[known]
        return (self._best(np.unique(entries[start:end])) for start, end in pairwise(bounds))

    def _best(self, entries: np.ndarray) -> list[Pair]:
        counts = np.minimum(self._counts[entries], _MAX_POSTINGS)
        places = np.arange(counts.sum()) + (self._starts[entries] - (counts.cumsum() - counts)).repeat(counts)
        rows, row_of_place = np.unique(self._postings[places], return_inverse=True)
        scores = np.bincount(row_of_place, self._weights[entries].repeat(counts)) / self._norms[rows]
        return [self._pairs[row] for row in rows[np.argsort(scores, kind="stable")[-SHOWN:]]]

    def _terms(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The hash of each word and of each pair of neighbours, and the row that it is in, row by row."""
        terms, rows = [np.zeros(0, np.uint64)], [np.zeros(0, np.int64)]
        for start in range(0, len(texts), _ROWS_AT_ONCE):
            words, ends_line, _ = tokenize(texts[start : start + _ROWS_AT_ONCE], self._language)
            terms.append(np.column_stack([words, mixed(np.roll(words, 1)) + words]).ravel())
            rows.append((start + ends_line.cumsum() - ends_line).repeat(2))
        return np.concatenate(terms), np.concatenate(rows)


def _candidates(pairs: pa.Table, source: str, target: str) -> list[Pair]:
    sample = pairs.select([source, target])
    if len(pairs) > _MAX_PAIRS:
        chosen = np.zeros(len(pairs), bool)
        chosen[np.linspace(0, len(pairs) - 1, _MAX_PAIRS, dtype=int)] = True
        sample = sample.filter(chosen)
    sides = zip(sample[source].to_pylist(), sample[target].to_pylist(), strict=True)
    return list({text: (text, made) for text, made in sides if max(len(text), len(made)) <= _MAX_CHARACTERS}.values())
