import pickle

import pytest

from tests.families import FAMILIES, TEXT


@pytest.mark.parametrize("family", FAMILIES)
def test_a_tokenizer_knows_its_characters_and_bans_unk(family_model, family):
    tokenizer = family_model(family).tokenizer
    assert [tokenizer.cannot_copy(character) for character in "a €\u00a0"] == [False, False, True, True]
    assert (tokenizer.read_as("€"), tokenizer.written_as("€")) == (None, None)
    assert tokenizer.unk in tokenizer.banned


def test_a_normalised_character_is_told_from_an_unknown_one(family_model):
    tokenizer = family_model("marian").tokenizer
    assert (tokenizer.read_as("ａ"), tokenizer.can_read("ａ")) == ("a", False)
    assert (tokenizer.can_read("ä"), tokenizer.can_write("ä")) == (False, True)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_tokenizer_can_be_sent_to_another_process(family_model, family):
    tokenizer = family_model(family).tokenizer
    assert pickle.loads(pickle.dumps(tokenizer)).encode_targets(TEXT) == tokenizer.encode_targets(TEXT)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_common_source_pieces_are_text_alone(family_model, family):
    pieces = family_model(family).tokenizer.common_source_pieces
    assert set("abdemn") <= set("".join(pieces)) <= {*"".join(TEXT), "▁"}
