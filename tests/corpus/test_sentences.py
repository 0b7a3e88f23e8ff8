import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bt_hf.corpus import join_sentences, split_sentences
from bt_hf.corpus.sentences import split_paragraphs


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
        ("cs", ["Hrál za 1. FC Brno a bylo mu 25.", "Pak odešel."]),
        ("tr", ["Dedem 2. Dünya Savaşı'nda askerdi.", "Sonra döndü."]),
        ("de", ["Es gab 15 Tsd. Gäste im XXII. Bezirk, Hunde usw.", "Das Spiel endete 3:1.", "Müller traf."]),
        ("de", ["Ein Hund läuft am Strand.", "eine Frau liest insbes. die neuen Bücher."]),
        ("en", ["Ms. Jones ran 5 km.", "Nobody saw the U.S. First Lady…", "She left."]),
        ("fr", ["Il a une hépatite B.", "Le vaccin existe\xa0!", "Bon."]),
        ("en", ["Press <b>Save.</b>", '<a title="Stop. Look">Open</a> {{ one. Two }} at www.Example.Com/a?B=1.']),
        ("en", ["Call System.Out first.", "Then stop."]),
        ("zh", ["见<a title='好。对'>这里</a>。", "好。"]),
    ],
)
def test_sentences_split_and_join(language, sentences):
    line = join_sentences(sentences, language)
    assert split_sentences(line, language) == sentences
    assert split_paragraphs(pa.array(["", line]), language) == ({1: sentences} if len(sentences) > 1 else {})


@pytest.mark.parametrize(
    ("name", "counts"), [("ordinals.de", [1, 1, 1, 1, 1, 1, 1, 2, 3, 1, 1]), ("run-together.en", [3, 2])]
)
def test_lines_are_cut_only_where_sentences_end(name, counts, cases):
    lines = (cases / name).read_text().splitlines()
    assert [len(split_sentences(line, name[-2:])) for line in lines] == counts


def test_a_missing_space_hides_no_sentence():
    assert split_sentences("It runs on the beach.The sun is up.", "en") == ["It runs on the beach.", "The sun is up."]


def test_long_thai_is_cut_at_spaces():
    text = " ".join(["วันนี้ฝนตกหนักมากเราจึงอยู่บ้าน"] * 30)
    parts = split_sentences(text, "th")
    assert max(map(len, parts)) <= 201
    assert join_sentences(parts, "th") == text
    assert split_paragraphs(pa.array([text]), "th") == {0: parts}


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text('Aa1 .!?"()。…好<>/\n'), st.sampled_from(["en", "de", "zh", "xx"]))
def test_splitting_loses_nothing(text, language):
    assert "".join("".join(split_sentences(text, language)).split()) == "".join(text.split())
