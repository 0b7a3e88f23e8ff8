"""Words that a bitext shows to translate each other, and where they occur."""

import string

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bt_hf.corpus.repair import matches

_PUNCTUATION = string.punctuation + "“”„‘’«»¿¡…。、，？！؟،।"
_MAX_WORDS = 16  # of a row. Longer rows show enough by their lengths.
_MAX_CHARACTERS = 200
_MIN_COUNT, _MIN_DICE = 4, 0.4
NO_PARTNER = -1


class Occurrences:
    """The distinct words of each row of one side, in order of word and then of row."""

    def __init__(self, texts: pa.Array) -> None:
        split = pc.utf8_split_whitespace(pc.utf8_slice_codeunits(texts, 0, _MAX_CHARACTERS))
        split = pc.list_slice(split, 0, _MAX_WORDS)
        encoded = pc.utf8_trim(split.flatten(), _PUNCTUATION).dictionary_encode()
        self.vocabulary, self.size = encoded.dictionary, len(texts)
        keys = np.sort(self._key(encoded.indices.to_numpy(), pc.list_parent_indices(split).to_numpy()))
        self._keys = keys[np.diff(keys, prepend=-1) > 0]
        self.words, self.rows = np.divmod(self._keys, self.size)
        self.counts = np.bincount(self.words, minlength=len(self.vocabulary))

    def count(self, words: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """For each word, how many of the rows from its start to its stop hold it."""
        before, through = (self._key(words, rows.clip(0, self.size)) for rows in (starts, stops))
        return self._keys.searchsorted(through) - self._keys.searchsorted(before)

    def _key(self, words: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return words.astype(np.int64) * self.size + rows


def partners(ours: Occurrences, theirs: Occurrences) -> np.ndarray:
    """For each of our words, the one of theirs that most often shares its row, or else the same name or number."""
    found = pc.index_in(ours.vocabulary, theirs.vocabulary).fill_null(NO_PARTNER).to_numpy()
    found = np.where(matches(ours.vocabulary, r"^\p{Lu}\pL{2}|\pN"), found, NO_PARTNER)
    pairs, counts = np.unique(_pairs_in_rows(ours, theirs), return_counts=True)
    words, others = np.divmod(pairs, len(theirs.vocabulary))
    dice = 2 * counts / (ours.counts[words] + theirs.counts[others])
    strong = np.flatnonzero((counts >= _MIN_COUNT) & (dice >= _MIN_DICE))
    strong = strong[np.argsort(-dice[strong], kind="stable")]
    best = strong[np.unique(words[strong], return_index=True)[1]]
    found[words[best]] = others[best]
    return found


def _pairs_in_rows(ours: Occurrences, theirs: Occurrences) -> np.ndarray:
    """Every word of ours with every word of theirs in its row, each pair as one number. Our rare words are left out."""
    sizes = np.bincount(theirs.rows, minlength=theirs.size)
    by_row = pa.LargeListArray.from_arrays(np.concatenate([[0], sizes.cumsum()]), theirs.words[theirs.rows.argsort()])
    frequent = ours.counts[ours.words] >= _MIN_COUNT
    words, rows = ours.words[frequent], ours.rows[frequent]
    return words.repeat(sizes[rows]) * len(theirs.vocabulary) + by_row.take(rows).flatten().to_numpy()
