"""The sources for replay: where they start from, and which of them are worth replaying."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from bt_hf.models.tokenizer import WORD_START, Tokenizer

_PIECES = 8, 22  # in a line
_FLATTENING = 0.7  # of Zipf's law, so that rarer words come up too
# The mean log-odds of a sentence's pieces, in the samples against in the user's text. A caption model's samples
# have a median of 0.3 against captions, and of 1.5 against Tatoeba.
_UNLIKE = 1.0
_SMOOTHING = 0.01


def random_lines(tokenizer: Tokenizer, seed: int) -> Iterator[str]:
    """Strings of a model's own pieces. Translated, they become sentences of the kind that it was trained on.

    They never end, and are the same for one seed however many are taken.
    """
    pieces = tokenizer.common_source_pieces
    bounds = np.cumsum(np.arange(1, len(pieces) + 1) ** -_FLATTENING)
    rng = np.random.default_rng(seed)
    while True:
        drawn = bounds.searchsorted(rng.random(rng.integers(*_PIECES, endpoint=True)) * bounds[-1])
        yield " ".join("".join(pieces[rank] for rank in drawn).replace(WORD_START, " ").split())


def are_unlike(samples: list[str], own_text: list[str], tokenizer: Tokenizer) -> np.ndarray:
    """For each sample, whether the user's text leaves its kind out. Replaying the others would undo the training."""
    size = max(tokenizer.source_pieces.values()) + 1

    def log_probabilities(rows: list[list[int]]) -> np.ndarray:
        counts = np.bincount(np.fromiter(chain.from_iterable(rows), np.int64), minlength=size)
        return np.log((1 - _SMOOTHING) * counts / max(int(counts.sum()), 1) + _SMOOTHING / size)

    encoded = tokenizer.encode_sources(samples)
    log_odds = log_probabilities(encoded) - log_probabilities(tokenizer.encode_sources(own_text))
    return np.array([bool(ids) and log_odds[ids].mean() > _UNLIKE for ids in encoded], bool)
