from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bt_hf.corpus.spans import find_spans
from bt_hf.models import FILLER, Model
from bt_hf.models.vocabulary import Additions, save_extended
from bt_hf.synthesis.noise import noised, noised_ids, noised_text


@given(st.integers(1, 60), st.integers(0, 2**31))
def test_noise_is_never_empty_and_moves_no_word_far(length, seed):
    out = noised(range(length), None, Random(seed))
    words = [word for word in out if word is not None]
    assert out == noised(range(length), None, Random(seed))
    assert 1 <= len(out) <= length and len(set(words)) == len(words)
    assert all(abs(place - sorted(words).index(word)) <= 3 for place, word in enumerate(words))


def test_a_tenth_of_the_words_go_and_a_tenth_of_the_rest_are_blanked():
    rows = [noised(range(20), None, Random(seed)) for seed in range(2000)]
    kept = sum(map(len, rows))
    assert kept / 40_000 == pytest.approx(0.9, abs=0.01)
    assert sum(row.count(None) for row in rows) / kept == pytest.approx(0.1, abs=0.01)
    assert max(abs(place - word) for row in rows if len(row) == 20 for place, word in enumerate(row) if word) == 3


def test_ids_get_the_same_whole_word_noise_as_text_and_one_id_for_the_filler(family_model, tmp_path):
    save_extended(family_model("marian"), Additions(), [FILLER], tmp_path)
    tokenizer, text = Model.open("m", tmp_path, "en", "de").tokenizer, "two dogs play in the snow down the street"
    (ids,) = tokenizer.encode_sources([text])
    assert len(ids) > len(text.split())
    for seed in range(30):
        words = noised_text(text, "Ziel", list, "en", seed).split()
        pieces = [[tokenizer.source_pieces[FILLER]] if w == FILLER else tokenizer.encode_sources([w])[0] for w in words]
        assert noised_ids([text], ["Ziel"], tokenizer, "en", seed) == [[piece for word in pieces for piece in word]]


def test_a_script_without_spaces_gets_noise_on_subwords(family_model, tmp_path):
    save_extended(family_model("marian"), Additions(), [FILLER], tmp_path)
    tokenizer, text = Model.open("m", tmp_path, "en", "de").tokenizer, "zweiHundespielenimSchnee"
    assert len({tuple(*noised_ids([text], ["Ziel"], tokenizer, "th", seed)) for seed in range(20)}) > 15
    assert len({noised_text(text, "Ziel", tokenizer.target_subwords, "th", seed) for seed in range(20)}) > 15
    assert len({noised_text(text, "Ziel", tokenizer.target_subwords, "de", seed) for seed in range(20)}) <= 2


def test_noise_leaves_placeholders_and_tags_alone():
    text = 'Hello {name}, you have %d new messages in <g id="1">your own inbox</g> since last week'
    rows = [noised_text(text, "Ziel", list, "en", seed) for seed in range(100)]
    assert len(set(rows)) > 50
    assert all(
        [span.text for span in find_spans(row.replace(FILLER, ""))] == ["{name}", "%d", '<g id="1">', "</g>"]
        for row in rows
    )
