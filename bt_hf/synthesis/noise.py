"""The noise of Edunov et al. (2018): drop words, blank words, and shuffle them a little."""

import random
import re
from collections.abc import Callable, Sequence
from itertools import chain, groupby

from bt_hf.corpus.spans import find_spans
from bt_hf.files import derived_seed
from bt_hf.models import FILLER, TAG, Tokenizer
from bt_hf.models.tokenizer import WORD_START
from bt_hf.recipe import languages

DROP = 0.1
BLANK = 0.1
FURTHEST_MOVE = 3


def noised[Word](words: Sequence[Word], filler: Word, rng: random.Random) -> list[Word]:
    """Never empty unless `words` is."""
    kept = [word for word in words if rng.random() >= DROP] or rng.sample(words, min(len(words), 1))
    blanked = [filler if rng.random() < BLANK else word for word in kept]
    places = [place + rng.random() * (FURTHEST_MOVE + 1) for place in range(len(blanked))]
    return [blanked[place] for place in sorted(range(len(blanked)), key=places.__getitem__)]


def noised_ids(
    sources: list[str], targets: list[str], tokenizer: Tokenizer, language: str, seed: int
) -> list[list[int]]:
    """Noise for our own training: on whole words, or on subwords where the script has no spaces."""
    stretches = list(map(_stretches, sources))
    encoded = iter(tokenizer.encode_sources([text for source in stretches for text, _ in source]))
    filler, by_subword = [tokenizer.source_pieces[FILLER]], languages.written_without_spaces(language)
    rows = []
    for source, target in zip(stretches, targets, strict=True):
        rng = _random_for(target, seed)
        row: list[int] = []
        for (_, is_protected), ids in zip(source, encoded, strict=False):
            words = [[id_] for id_ in ids] if by_subword else tokenizer.source_words(ids)
            row += chain.from_iterable(words if is_protected else noised(words, filler, rng))
        rows.append(row)
    return rows


def noised_text(source: str, target: str, subwords: Callable[[str], list[str]], language: str, seed: int) -> str:
    """The same noise as text, for other toolkits. `subwords` cuts a script that has no spaces."""
    rng, parts = _random_for(target, seed), []
    for text, is_protected in _stretches(source):
        if is_protected:
            parts.append(text)
        elif languages.written_without_spaces(language):
            parts += "".join(noised(subwords(text), f" {FILLER} ", rng)).replace(WORD_START, " ").split()
        else:
            parts += noised(text.split(), FILLER, rng)
    return " ".join(parts) or source


def _random_for(target: str, seed: int) -> random.Random:
    """A pair's noise depends on the seed and its real text, and not on its place in the corpus."""
    return random.Random(derived_seed(seed, "noise", target))


def _stretches(text: str) -> list[tuple[str, bool]]:
    """Runs of words, each with whether it holds placeholders, tags or addresses, which noise leaves alone."""
    if not (spans := find_spans(text)):
        return [(text, False)]
    in_span = {place for span in spans for place in range(span.start, span.end)}
    runs = groupby(re.finditer(r"\S+", text), key=lambda word: not in_span.isdisjoint(range(*word.span())))
    return [(" ".join(word[0] for word in words), is_protected) for is_protected, words in runs]


def tagged_text(text: str) -> str:
    return f"{TAG} {text}"
