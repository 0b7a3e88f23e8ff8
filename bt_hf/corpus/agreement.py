"""Evidence that two texts translate each other, from lengths, punctuation, numbers and words.

Each score is a log-likelihood ratio: of the two being translations, against their being any two rows of the
neighbourhood. So where rows are all alike, as in a file sorted by length, a score is near 0 and accuses nobody.
Scores come as a matrix, with a row for each lag: at lag 1, a text is compared with the next row's translation.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bt_hf.corpus.lexicon import NO_PARTNER, Occurrences, partners
from bt_hf.corpus.repair import matches

_NEIGHBOURS = 50  # on either side of a row

# The variance of the logarithm of a translation's length, given its source's: more for a short text.
_LENGTH_NOISE, _SHORT_TEXT_NOISE = 0.04, 1.5
_MAX_CORRELATION = 0.85
_TRUST_IN_LENGTHS = 0.9

# Each sign, and the share of translations that are taken to keep it. Low shares allow for any pair of languages.
_SIGNS = {
    "[?？؟՞]": 0.8,
    r"\pN": 0.6,
    "[(（]": 0.5,
    "[!！]": 0.3,
    "[:：]": 0.3,
    '["“”„«»「]': 0.4,
    "[,，、،]": 0.3,
    r"[\pL\pN\pM]$": 0.5,  # a heading ends in no punctuation
    "[<{%]": 0.6,
}
_TRUST_IN_REPEATS = 0.4
_TRUST_IN_WORDS = 0.5
_LEAST_CHANCE = 0.03


def length_scores(sides: Sequence[pa.Array], lags: Sequence[int]) -> np.ndarray:
    """The two sides' logarithms of length are taken to be jointly normal."""
    sizes = [pc.binary_length(side).to_numpy() for side in sides]
    logarithms = [np.log(size + 2.0) for size in sizes]
    deviations = [values - _local_mean(values) for values in logarithms]
    variances = [_local_mean(values**2) + 1e-6 for values in deviations]
    noise = _LENGTH_NOISE + _SHORT_TEXT_NOISE / np.minimum(*map(_local_mean, sizes))
    correlation = np.clip(1 - noise / (2 * np.minimum(*variances)), 0, _MAX_CORRELATION)
    ours, theirs = (values / np.sqrt(variance) for values, variance in zip(deviations, variances, strict=True))
    theirs, unexplained = _lagged(theirs, lags), 1 - correlation**2
    exponent = (theirs**2 - (theirs - correlation * ours) ** 2 / unexplained) / 2
    return _score(np.exp(exponent.clip(max=3)) / np.sqrt(unexplained), _TRUST_IN_LENGTHS)


def content_scores(sides: Sequence[pa.Array], lags: Sequence[int]) -> np.ndarray:
    """These take several times as long as lengths."""
    scores = _word_scores(Occurrences(sides[0]), Occurrences(sides[1]), lags)
    for (ours, theirs), trust in _signs(sides):
        scores += _sign_scores(ours, theirs, trust, lags)
    return scores


def _signs(sides: Sequence[pa.Array]) -> Iterator[tuple[list[np.ndarray], float]]:
    for pattern, trust in _SIGNS.items():
        yield [matches(side, pattern) for side in sides], trust
    # In a sorted file, neighbours start alike, and so do their translations.
    for length in (2, 6, 12):
        starts = [pc.utf8_slice_codeunits(side, 0, length).dictionary_encode().indices.to_numpy() for side in sides]
        yield [start == np.roll(start, 1) for start in starts], _TRUST_IN_REPEATS


def _sign_scores(ours: np.ndarray, theirs: np.ndarray, trust: float, lags: Sequence[int]) -> np.ndarray:
    """Translations agree as often as the sign's frequencies on the two sides allow."""
    our_share, their_share = (_local_mean(has_sign).clip(1e-3, 1 - 1e-3) for has_sign in (ours, theirs))
    both = np.minimum(our_share, their_share)
    expected = np.where(ours, both / our_share, (their_share - both) / (1 - our_share))
    return np.where(_lagged(theirs, lags), *_by_outcome(expected, their_share, trust))


def _word_scores(ours: Occurrences, theirs: Occurrences, lags: Sequence[int]) -> np.ndarray:
    """A word's partner is expected in the translation, as far as the neighbourhood has enough of it."""
    wanted = partners(ours, theirs)[ours.words]
    words, rows, wanted = (values[wanted != NO_PARTNER] for values in (ours.words, ours.rows, wanted))
    nearby = rows - _NEIGHBOURS, rows + _NEIGHBOURS + 1
    our_count, their_count = ours.count(words, *nearby), theirs.count(wanted, *nearby)
    expected = np.minimum(their_count / our_count, 1)
    chance = (their_count / min(ours.size, 2 * _NEIGHBOURS + 1)).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
    if_present, if_absent = _by_outcome(expected, chance, _TRUST_IN_WORDS)
    scores = [np.where(theirs.count(wanted, rows + lag, rows + lag + 1), if_present, if_absent) for lag in lags]
    return np.array([np.bincount(rows, of_words, ours.size) for of_words in scores], float)


def _by_outcome(expected: np.ndarray, chance: np.ndarray, trust: float) -> tuple[np.ndarray, np.ndarray]:
    """The scores for the presence and the absence of something, given its probability in a translation."""
    return _score(expected / chance, trust), _score((1 - expected) / (1 - chance), trust)


def _score(ratio: np.ndarray, trust: float) -> np.ndarray:
    """Some translations are free, and look like chance. That bounds what one row can prove."""
    return np.log(trust * ratio + 1 - trust)


def _lagged(values: np.ndarray, lags: Sequence[int]) -> np.ndarray:
    return np.array([np.roll(values, -lag) for lag in lags])


def _local_mean(values: np.ndarray) -> np.ndarray:
    sums, rows = np.concatenate([[0.0], values.cumsum()]), np.arange(len(values))
    starts, stops = (rows - _NEIGHBOURS).clip(min=0), (rows + _NEIGHBOURS + 1).clip(max=len(values))
    return (sums[stops] - sums[starts]) / (stops - starts)
