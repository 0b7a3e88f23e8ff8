import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.misalignment import misalign
from bt_hf.corpus import read_whole
from bt_hf.corpus.misalignment import _EDGE_ODDS, _PROOF, _stretches
from bt_hf.corpus.reading import documents
from bt_hf.errors import CorpusError
from bt_hf.recipe import CleanSettings, Source


def invented(count):
    """Word-for-word translations, of varied lengths."""
    rng = random.Random(0)
    words = [first + second for first in "abcd" for second in "efghijklmn"]
    sentences = [rng.choices(words, k=rng.randint(2, 25)) for _ in range(count)]
    return [tuple(" ".join(start + word for word in sentence) for start in "xy") for sentence in sentences]


@pytest.fixture
def marked(write):
    """The lines of some pairs that are found misaligned."""

    def marked(pairs, languages="en de", clean=None):
        (document,) = documents(Source(path=str(write("a.tsv", pairs))), languages.split(), clean)
        rows = [row for batch in document.batches() for row in batch.select(["row_id", "drop_reason"]).to_pylist()]
        assert rows[-1]["row_id"] == len(pairs)
        return {row["row_id"] for row in rows if row["drop_reason"] == "misaligned"}

    return marked


@pytest.mark.parametrize("shift", [None, 1, -1, 7])
def test_a_stretch_is_marked_even_across_batches(shift, marked):
    stretch = range(9900, 10_200)
    lines = marked(misalign(invented(10_500), [stretch], shift))
    assert len(lines ^ {row + 1 for row in stretch}) < 15


def test_a_corpus_that_is_mostly_misaligned_is_refused_with_the_line(marked):
    pairs = misalign(invented(1000), [range(200, 1000)], 1)
    with pytest.raises(CorpusError, match=r"a\.tsv: the two sides are misaligned from about line (19[7-9]|20[0-3])\b"):
        marked(pairs)
    assert not marked(pairs, clean=CleanSettings(mismatched=False))
    assert not marked(pairs, "xx yy")


def test_a_test_set_with_a_stretch_is_refused(write):
    path = str(write("test.tsv", misalign(invented(500), [range(100, 150)], 1)))
    with pytest.raises(CorpusError, match=r"misaligned from about line (9[7-9]|10[0-3])\b"):
        read_whole([Source(path=path, check_language=False)], ["en", "de"])
    assert len(read_whole([Source(path=path, check_language=False, check_text=False)], ["en", "de"])) == 500


def test_rows_that_show_nothing_are_not_accused(marked, pairs):
    assert not marked([(f"Line {number:04}", f"Zeile {number:04}") for number in range(500)])
    assert not marked([("Yes.", pairs[0][1]), (pairs[0][0], "Ja?"), *pairs] * 200)
    assert not marked([("en", "de"), *((english, "") for english, _ in pairs)])


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.integers(-20, 20), min_size=1, max_size=6))
def test_the_search_finds_the_best_stretches(gains):
    def worth(chosen):
        return np.dot(chosen, gains) - _PROOF * (np.diff(chosen, prepend=0) == 1).sum()

    choices = {chosen: worth(chosen) for chosen in np.ndindex(*[2] * len(gains))}
    best = max(choices.values())
    nearly_best = [chosen for chosen in choices if best > 0 and choices[chosen] > best - _EDGE_ODDS]
    expected = [any(chosen[row] for chosen in nearly_best) for row in range(len(gains))]
    assert _stretches(np.array(gains, float)).tolist() == expected


@pytest.mark.parametrize(
    ("path", "language"),
    [("news/newstest2014", "de"), ("captions/dev", "de"), ("medical/test", "fr"), ("tatoeba/en-de.tsv.gz", "de")]
    + [("scripts/ntrex", language) for language in ("ar", "ja", "th", "zh")],
)
def test_real_corpora_lose_their_wrong_pairs_and_no_others(path, language, shared, rows, marked):
    pairs = rows(shared / "data" / path, f"en {language}")[:5000]
    right, languages = set(pairs), f"en {language}"
    assert not marked(pairs, languages)
    assert not any(marked(pairs[start : start + size], languages) for start in (0, 99, 200) for size in (1, 5, 30))
    start = len(pairs) // 2
    for shift in (None, 1):
        damaged = misalign(pairs, [range(start, start + min(300, len(pairs) // 3))], shift)
        wrong = {line for line, pair in enumerate(damaged, 1) if pair not in right}
        assert len(wrong - marked(damaged, languages)) <= len(wrong) / 10
