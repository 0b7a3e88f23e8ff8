"""Files that are not what they seem: each is read right, or refused with the cause."""

import gzip
import io
import logging
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bt_hf
from bt_hf.corpus import Counts, check
from bt_hf.corpus.reading import documents
from bt_hf.corpus.repair import _PLAIN, repair, repair_all
from bt_hf.errors import CorpusError
from bt_hf.recipe import CleanSettings, Source


def reasons(path, languages="en de", **settings):
    (document,) = documents(Source(path=str(path), **settings), languages.split())
    return [reason for batch in document.batches() for reason in batch["drop_reason"].to_pylist()]


@pytest.mark.parametrize("name", ["excel-unicode.txt", "array.json", "de-en.txt.zip"])
def test_ordinary_files_are_read(name, cases, rows):
    assert rows(cases / name) == rows(cases / "clean.tsv")


@pytest.mark.parametrize("name", ["mojibake.de.txt", "numbered.de.txt", "jsonl.de.txt", "de-en.txt.zip"])
def test_unambiguous_text_is_read_right(name, cases, rows):
    assert rows(cases / name, "de") == [row[1:] for row in rows(cases / "clean.tsv")]


@pytest.mark.parametrize(
    ("name", "languages", "cause"),
    [
        ("wrapped.de.txt", "de", "hard-wrapped.*line 1 "),
        ("film.de.srt", "de", "subtitles"),
        ("page.de.html", "de", "HTML"),
        ("escaped.tsv", "en de", "tokenized"),
        ("keys.xlf", "en de", "message keys.*action_delete"),
        ("keys.xlf", "en", "message keys"),
        ("numbered.de.txt", "en de", "numbers or ids"),
    ],
)
def test_the_rest_is_refused_with_the_cause(name, languages, cause, cases):
    with pytest.raises(CorpusError, match=cause):
        check([Source(path=str(cases / name))], languages.split())


def test_the_user_can_vouch_for_a_file(cases, rows):
    assert len(rows(cases / "wrapped.de.txt", "de", format="text")) == 7
    check([Source(path=str(cases / "escaped.tsv"), check_text=False)], ["en", "de"])
    assert reasons(cases / "keys.xlf", check_text=False) == [None] * 5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"%PDF-1.7\n%\xe2\xe3", "a PDF document"),
        (b"PK\x03\x04\x14\0", "zip archive or an Office document"),
        (gzip.compress(b"text"), "gzip"),
        (b"\n<!doctype HTML>\n<p>Hallo</p>", "HTML page"),
        (b"<h1>Hilfe</h1>\n<p>Hallo</p>\n<p class='a'>Welt</p>", "HTML"),
        (b"WEBVTT\n\n00:01.000 --> 00:02.000\nHallo", "subtitles"),
        (b"[00:00.000 --> 00:02.000]  Hallo", "subtitles"),
        (b"[00:12.50]Hallo", "subtitles"),
        (b"{0}{25}Hallo", "subtitles"),
        (b"<!-- saved from url=(0014)about:internet -->\n<html>\nHallo", "HTML page"),
        (b"ARROW1\0\0\xff\xff\xff\xff", "Feather"),
        (b"\x80\x04\x95\0\0", "pickle"),
        (b"ID3\3\0\0\xff\xfb", "sound"),
        (b"1;Ein Hund\n2;Die Katze\n3;Das Pferd", "format: csv"),
        (b"Er kam , sah und ging .\nSie blieb .\nEs regnet .", "tokenized"),
    ],
)
def test_content_is_named_whatever_the_file_is_called(content, cause, write):
    with pytest.raises(CorpusError, match=cause) as error:
        check([Source(path=str(write("a.txt", content)))], ["de"])
    assert "`encoding`" not in str(error.value)


@pytest.mark.parametrize("width", [40, 72, 120])
def test_wrapping_is_found_at_any_width(width, pairs, write, rows):
    paragraph = " ".join(german for _, german in pairs * 5)
    with pytest.raises(CorpusError, match="hard-wrapped"):
        rows(write("a.txt", textwrap.wrap(paragraph, width)), "de")


def test_wrapping_is_found_in_a_script_without_capitals(write, rows):
    with pytest.raises(CorpusError, match="hard-wrapped"):
        rows(write("a.txt", textwrap.wrap("今天下午的雨下得很大，所以我们只好留在家里看书。" * 20, 35)), "zh")


def test_lines_of_one_length_with_no_stops_are_not_wrapped(pairs, write, rows):
    assert len(rows(write("a.txt", [german.rstrip(".") for _, german in pairs]), "de")) == len(pairs)


@pytest.mark.parametrize(
    "numbered",
    ["{}. {}", "{}) {}", "{} {}", "   {}\t{}", "{}|{}", "s{}\t{}", "[{}] {}", "({}) {}", "{} - {}", "{}.{}", "{}、{}"],
)
def test_line_numbers_are_removed(numbered, pairs, write, rows):
    lines = [numbered.format(number, german) for number, (_, german) in enumerate(pairs, 8)]
    assert rows(write("a.txt", lines), "de") == [pair[1:] for pair in pairs]


def test_a_numbered_line_may_start_with_a_number(write, rows):
    lines = ["1. Ein Hund", "2. 20 Katzen", "3. Das Pferd"]
    assert rows(write("a.txt", lines), "de") == [("Ein Hund",), ("20 Katzen",), ("Das Pferd",)]


def test_json_strings_are_told_from_quoted_speech(write, rows):
    assert rows(write("a.txt", [r'"Die T\u00fcr"', '"Ja"']), "de") == [("Die Tür",), ("Ja",)]
    assert rows(write("b.txt", ['"Die Tür"', '"Ja"']), "de") == [('"Die Tür"',), ('"Ja"',)]


def test_a_title_or_a_stray_tab_does_not_hide_the_numbers(pairs, write, rows):
    lines = ["Sätze", *(f"{number}\t{german}" for number, (_, german) in enumerate(pairs)), "6\tJa\tnein"]
    assert rows(write("a.txt", lines), "de") == [("Sätze",), *(pair[1:] for pair in pairs), ("Ja nein",)]


@pytest.mark.parametrize(
    "lines", [["1 Datei", "2 Dateien", "3 Dateien", "4 Dateien"], ["3 Tage", "7 Jahre", "9 Leben"]]
)
def test_numbers_that_are_text_stay(lines, write, rows):
    assert rows(write("a.txt", lines), "de") == [(line,) for line in lines]


@pytest.mark.parametrize(
    ("text", "repaired"),
    [
        ("T&uuml;r &amp;quot;auf&#34;&nbsp;R&regional", 'Tür "auf"\xa0R&regional'),
        ("<b>a &lt; b &amp; f&uuml;r</b>", "<b>a &lt; b &amp; für</b>"),
        ("Grüße – „so“".encode().decode("latin-1"), "Grüße – „so“"),
        ("Привет, мир".encode().decode("cp1251"), "Привет, мир"),
        ("Mädchen’s".encode().decode("mac_roman"), "Mädchen’s"),
        *((text, text) for text in ("«\xa0un café\xa0»", "IRMÃ E NÃO", "CAFÉ\xa0!", "Ві́н Ріс", "„Spaß“ MASZ")),
    ],
)
def test_entities_and_mojibake_are_repaired(text, repaired):
    assert repair_all([text]).to_pylist() == [repaired]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text() | st.from_regex(f"[{_PLAIN}]*", fullmatch=True) | st.text(" \xa0a&t;lÃ¤\ud800")))
def test_the_screen_lets_nothing_through_that_needs_repair(texts):
    assert repair_all(list(texts)).to_pylist() == list(map(repair, texts))


def test_an_escaped_test_sentence_does_not_reach_training(cases, write, pairs):
    for train, test in (("escaped-train.tsv", "escaped-test.tsv"), ("escaped-test.tsv", "escaped-train.tsv")):
        sources = [cases / train, write("more.tsv", pairs)]
        counts = bt_hf.clean(sources, "en", "de", output=io.BytesIO(), held_out=cases / test)
        assert counts.dropped == {"in a dev or test set": 1}


def test_single_damaged_rows_are_marked(write):
    marked = {
        ("The ball is round.", "Der Fuß@@ ball ist rund."): "tokenized",
        ("menu.file.open", "Öffnen"): "message key",
        ("A girl", "Ein M\ufffddchen"): "characters were lost",
        ("Op_en", "Ö_ffnen"): None,
        ("macOS", "Für macOS"): None,
        ("example.org", "Unsere Seite"): None,
        ("e.g.", "z.B."): None,
    }
    assert reasons(write("a.tsv", list(marked))) == list(marked.values())
    sides = '<tuv lang="en"><seg>Press <ph/> now.</seg></tuv><tuv lang="de"><seg>Jetzt drücken.</seg></tuv>'
    assert reasons(write("a.tmx", f"<tmx><tu>{sides}</tu></tmx>")) == ["an inline code has no text"]


def test_a_corpus_that_collapses_is_an_error():
    with pytest.raises(CorpusError, match="collapses into duplicates: of its 500 rows, only 1"):
        Counts(500, 1, {"duplicate": 499}).require_most_kept(CleanSettings(), "a.csv")
    Counts(50_000, 1000, {"duplicate": 49_000}).require_most_kept(CleanSettings(), "a.csv")


@pytest.mark.parametrize("reason", ["lengths do not match", "wrong language", "mostly not language", "misaligned"])
def test_nobody_is_advised_to_keep_garbage(reason):
    with pytest.raises(CorpusError, match=reason) as error:
        Counts(10, 1, {reason: 9}).require_most_kept(CleanSettings(), "a.csv")
    assert "max_dropped" not in str(error.value)


def test_a_note_is_logged_once_and_names_its_file(cases, write, pairs, caplog):
    sources = [write("a.tsv", ["My corpus", ("en", "de"), *pairs]), cases / "unfinished.xlf"]
    with caplog.at_level(logging.INFO, "bt_hf.corpus.reading"):
        bt_hf.clean(sources, "en", "de", output=io.BytesIO())
    notes = [record.getMessage() for record in caplog.records if record.name == "bt_hf.corpus.reading"]
    assert [note.partition(": ")[0] for note in notes] == list(map(str, sources))
