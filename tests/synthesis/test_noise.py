import pytest
from hypothesis import given
from hypothesis import strategies as st

from bt_hf.models import FILLER, Model
from bt_hf.models.reserved import save_with_tokens
from bt_hf.synthesis.noise import noised, noised_ids, noised_text


@given(st.integers(1, 60), st.integers(0, 2**31), st.integers(0, 10**9))
def test_noise_is_never_empty_and_moves_no_word_far(length, seed, row_id):
    out = noised(range(length), None, seed, row_id)
    words = [word for word in out if word is not None]
    assert out == noised(range(length), None, seed, row_id)
    assert 1 <= len(out) <= length and len(set(words)) == len(words)
    assert all(abs(place - sorted(words).index(word)) <= 3 for place, word in enumerate(words))


def test_a_tenth_of_the_words_go_and_a_tenth_of_the_rest_are_blanked():
    rows = [noised(range(20), None, 1, row_id) for row_id in range(2000)]
    kept = sum(map(len, rows))
    assert kept / 40_000 == pytest.approx(0.9, abs=0.01)
    assert sum(row.count(None) for row in rows) / kept == pytest.approx(0.1, abs=0.01)
    assert max(abs(place - word) for row in rows if len(row) == 20 for place, word in enumerate(row) if word) == 3


def test_ids_get_the_same_whole_word_noise_as_text_and_one_id_for_the_filler(family_model, tmp_path):
    save_with_tokens(family_model("marian"), [FILLER], tmp_path)
    tokenizer, text = Model.open("m", tmp_path, "en", "de").tokenizer, "two dogs play in the snow down the street"
    (ids,) = tokenizer.encode_sources([text])
    assert len(ids) > len(text.split())
    for row_id in range(30):
        words = noised_text(text, tokenizer, "en", 1, row_id).split()
        pieces = [[tokenizer.source_pieces[FILLER]] if w == FILLER else tokenizer.encode_sources([w])[0] for w in words]
        assert noised_ids(ids, tokenizer, "en", 1, row_id) == [piece for word in pieces for piece in word]


def test_a_script_without_spaces_gets_noise_on_subwords(family_model, tmp_path):
    save_with_tokens(family_model("marian"), [FILLER], tmp_path)
    tokenizer, text = Model.open("m", tmp_path, "en", "de").tokenizer, "zweiHundespielenimSchnee"
    (ids,) = tokenizer.encode_sources([text])
    assert len({tuple(noised_ids(ids, tokenizer, "th", 1, row_id)) for row_id in range(20)}) > 15
    assert len({noised_text(text, tokenizer, "th", 1, row_id) for row_id in range(20)}) > 15
    assert len({noised_text(text, tokenizer, "de", 1, row_id) for row_id in range(20)}) <= 2
