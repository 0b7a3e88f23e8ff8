import csv

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bt_hf.corpus import HeldOut, streaming
from bt_hf.corpus.duplicates import Seen, row_hashes
from bt_hf.errors import CorpusError
from bt_hf.recipe import CleanSettings

FRENCH = "Le gouvernement a annoncé un nouveau plan pour les chemins de fer."


def test_each_rule_drops_its_own_rows(write, cleaned, pairs, tmp_path):
    bad = {
        "duplicate": pairs[0],
        "one side is empty": ("Alone", ""),
        "in a dev or test set": ("Other words", "GUTEN  Morgen!"),
        "mostly not language": ("<a href='x'>1</a> https://example.org/page", "=1+1"),
        "too long": ("word " * 500, "Wort " * 500),
        "not translated": (pairs[1][0], pairs[1][0]),
        "lengths do not match": ("Yes.", pairs[2][1]),
        "wrong language": (pairs[0][0], FRENCH),
    }
    good = [("It's 7:45.", "Es ist 7:45."), ("Berlin", "Berlin"), ('"Hello"', "Bonjour")]
    paths = [write("a.tsv", pairs), write("b.tsv", [*bad.values(), *good])]
    held_out = HeldOut([pa.table({"en": ["Good morning."], "de": ["Guten Morgen."]})])
    records, counts = cleaned(paths, "en de", held_out=held_out, rejects=tmp_path / "rejects.tsv")
    assert [(record["en"], record["de"]) for record in records] == pairs + good
    assert [record["row_id"] for record in records[5:7]] == [6, 9]
    assert counts.dropped == dict.fromkeys(bad, 1)
    with (tmp_path / "rejects.tsv").open(encoding="utf-8-sig", newline="") as file:
        rejects = list(csv.DictReader(file, delimiter="\t"))
    assert [reject["reason"] for reject in rejects] == list(bad)
    assert (rejects[3]["row"], rejects[3]["de"]) == ("4", "'=1+1")


def test_rules_can_be_switched_off(write, cleaned):
    path = write("a.de", [FRENCH, FRENCH, "12 34", "Eins ist gut. Zwei auch."])
    off = dict.fromkeys(("split_sentences", "duplicates", "language", "non_text"), False)
    assert cleaned(path, "de", off)[1].kept == 4
    assert cleaned(path, "de")[0] == [{"row_id": 4, "de": "Eins ist gut."}, {"row_id": 4, "de": "Zwei auch."}]


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("xx", FRENCH),
        ("qaa", "w12 17 3 99 w4 1000"),
        ("mi", FRENCH),
        ("hi-Latn", "Mujhe yeh kitaab bahut pasand hai aur main ise roz padhta hoon."),
        ("bs", "Vlada je danas objavila novi plan za željeznice u cijeloj zemlji."),
        ("nb", "Regjeringa kunngjorde i dag ein ny plan for jernbanen i heile landet."),
        ("zh", "请在 Windows Update 中选择 Check for updates 按钮。"),
    ],
)
def test_language_identification_abstains(language, line, write, cleaned):
    assert cleaned(write("a.txt", [line]), language)[1].kept == 1


def test_the_model_is_asked_only_about_long_lines(write, cleaned):
    asked = []

    def too_long(language, texts):
        asked.extend(texts)
        return np.array([len(text) > 3000 for text in texts])

    lines = ["ä" * 50, "ä" * 51, "a" * 2500, "a" * 3500]
    assert cleaned(write("a.txt", lines), "xx", too_long=too_long)[1].dropped == {"too long": 1}
    assert asked == lines[1:]


def test_counts_stop_at_the_limit(write, cleaned):
    records, counts = cleaned(write("a.txt", list("aabbccdd")), "xx", limit=3)
    assert [record["row_id"] for record in records] == [1, 3, 5]
    assert (counts.read, counts.dropped) == (5, {"duplicate": 2})


def test_indonesian_keeps_its_column(write, cleaned):
    assert cleaned(write("a.txt", ["Selamat pagi"]), "id")[0] == [{"row_id": 1, "id": "Selamat pagi"}]


def test_overlap_covers_sentences_and_paragraphs(write, cleaned):
    held_out = HeldOut([pa.table({"de": ["Es regnet. Wir bleiben hier.", "Er kam und dann ging er", "..."]})])
    lines = ["Die Sonne scheint. WIR bleiben hier!", "Er kam. Und dann ging er.", "Es regnet nicht."]
    records, _ = cleaned(write("a.de", lines), "de", held_out=held_out)
    assert [record["de"] for record in records] == ["Die Sonne scheint.", "Es regnet nicht."]
    table = pa.table({"deu": ["es\nregnet", "!", None, "Neu"], "en": ["", "", "", "Es regnet."], "id": range(4)})
    assert held_out.overlaps(table).tolist() == [True, False, False, False]


def test_overlap_tells_vowel_signs_apart():
    held_out = HeldOut([pa.table({"hi": ["दिन"]})])
    assert held_out.overlaps(pa.table({"hi": ["दिन।", "दान"]})).tolist() == [True, False]


def test_losing_most_is_an_error_but_duplicates_are_no_loss(write, cleaned):
    cleaned(write("a.de", ["Hallo"] * 9), "de")[1].require_most_kept(CleanSettings(), "a.de", None)
    _, counts = cleaned(write("b.de", ["Hallo", "1", "2"]), "de")
    with pytest.raises(CorpusError, match=r"2 of the 3 .*not language: 2.*out\.tsv.*clean\.non_text"):
        counts.require_most_kept(CleanSettings(), "b.de", "out.tsv")


def test_a_hopeless_corpus_stops_early(write, cleaned):
    path = write("a.de", [str(number) for number in range(70_000)])
    with pytest.raises(CorpusError, match="50,000 of the 50,000"):
        cleaned(path, "de")
    assert cleaned(path, "de", {"max_dropped": 1})[1].read == 70_000


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text("abc", max_size=3))))
def test_duplicates_agree_with_a_set(batches):
    seen, texts = Seen(), [text for batch in batches for text in batch]
    found = [repeat for batch in batches for repeat in seen.repeats(row_hashes([batch]))]
    assert found == [text in texts[:row] for row, text in enumerate(texts)]


def test_workers_clean_exactly_as_one_process_does(write, cleaned, monkeypatch):
    path = write(
        "a.de",
        [
            f"Satz {number % 25_000} ist da. Und {number} noch einer." if number % 7 else "123"
            for number in range(35_000)
        ],
    )
    alone = cleaned(path, "de")
    monkeypatch.setattr(streaming, "usable_cores", lambda: 2)
    monkeypatch.setattr(streaming, "_BATCHES_WITHOUT_WORKERS", 1)
    assert cleaned(path, "de") == alone and len(alone[1].dropped) == 2
