import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bt_hf.corpus import join_sentences, split_sentences


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("deu", ["Dr. Müller kam am 3. Mai.", "Er blieb z.B. nicht lange!"]),
        ("en", ["1. It weighs approx. five kilos.", "Is that a lot?"]),
        ("en", ["it is late.", "we go home."]),
        ("zh-Hant", ["你好。", "我是誰？"]),
        ("ja", ["雨です。", "家にいます。"]),
        ("hi", ["बारिश हो रही है।", "हम घर पर हैं।"]),
        ("ka", ["წვიმს ახლა.", "ჩვენ სახლში ვართ."]),
        ("xx", ["Foo bar.", "Baz qux."]),
        ("en", [""]),
    ],
)
def test_sentences_split_and_join(language, sentences):
    assert split_sentences(join_sentences(sentences, language), language) == sentences


def test_long_thai_is_cut_at_spaces():
    text = " ".join(["วันนี้ฝนตกหนักมากเราจึงอยู่บ้าน"] * 30)
    parts = split_sentences(text, "th")
    assert max(map(len, parts)) <= 201
    assert join_sentences(parts, "th") == text


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text('Aa1 .!?"()。好\n'), st.sampled_from(["en", "de", "zh", "xx"]))
def test_splitting_loses_nothing(text, language):
    assert "".join("".join(split_sentences(text, language)).split()) == "".join(text.split())
