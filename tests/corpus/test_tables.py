import csv
import io
import json
import zipfile
from pathlib import Path
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from bt_hf.corpus import write_tsv
from bt_hf.corpus.files import File
from bt_hf.corpus.formats import jsonl
from bt_hf.corpus.lines import tidy
from bt_hf.corpus.reading import documents
from bt_hf.errors import CorpusError
from bt_hf.recipe import Source

ROWS = [("Yes, a dog.", "Ja, ein Hund."), ("NA", "null"), ("007", "1.50")]
quick = settings(max_examples=100, derandomize=True, deadline=None)
texts = st.text(st.sampled_from('ab ,;|"\t\n\\ä'), max_size=8)


def as_csv(table, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(table)
    return text.getvalue()


def as_xlsx(**sheets):
    workbook, data = Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for title, table in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in table:
            sheet.append(row)
    workbook.save(data)
    return data.getvalue()


TABLES = {
    "no header": ROWS,
    "codes": [("EN-us ", " deu_Latn"), *ROWS],
    "names": [("English", "Deutsch"), *ROWS],
    "descriptions": [("Source text (en)", "sentence_de"), *ROWS],
    "roles": [("Source", "Target"), *ROWS],
    "other order, more columns": [("id", "de", "de_score", "en"), *(("1", de, "", en) for en, de in ROWS)],
    "titles": [("My corpus",), ("Exported", "today"), (), ("en", "de"), *ROWS],
    "title and no header": [("My corpus",), (), *ROWS],
    "empty rows and columns": [(), *(("", *row, "") for row in ROWS), ("", "", "", "")],
}
SAVERS = {
    "a.csv": as_csv,
    "semicolons.CSV": lambda table: "\ufeff" + as_csv(table, delimiter=";"),
    "hint.csv": lambda table: "sep=|\n" + as_csv(table, delimiter="|"),
    "a.tsv": lambda table: as_csv(table, delimiter="\t"),
    "quoted.tsv": lambda table: as_csv(table, delimiter="\t", quoting=csv.QUOTE_ALL),
    "a.xlsx": lambda table: as_xlsx(notes=[("Read me",)], data=table),
}


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("layout", TABLES)
def test_tables_read_the_same_however_they_were_saved(name, layout, write, rows):
    assert rows(write(name, SAVERS[name](TABLES[layout]))) == ROWS


def test_quotes_in_tsv_are_text_unless_a_spreadsheet_added_them(write, rows):
    bare = [('"Open', "Auf"), ('"Hi"', '"Hallo"'), ("Close", 'Zu"')]
    assert rows(write("bare.tsv", bare)) == bare
    saved = as_csv([('Say "hi"', "Sag hallo"), ("two\nlines", "zwei Zeilen")], delimiter="\t")
    assert rows(write("excel.tsv", saved)) == [('Say "hi"', "Sag hallo"), ("two lines", "zwei Zeilen")]


def test_the_quotes_that_excel_puts_around_commas_are_removed(write, rows):
    saved = [('"Yes, sir"', '"Ja, Herr"'), ("I know it is", '"Ich weiß, dass es so ist"')]
    assert rows(write("excel.txt", saved)) == [("Yes, sir", "Ja, Herr"), ("I know it is", "Ich weiß, dass es so ist")]
    speech = [*saved, ("No, sir", "Nein, Herr")]
    assert rows(write("speech.txt", speech)) == speech


def test_columns_can_be_chosen(write, rows):
    path = write("a.tsv", "7\tHund\tdog\n8\tKatze\tcat\n")
    assert rows(path, columns={"en": 3, "de": 2}) == [("dog", "Hund"), ("cat", "Katze")]
    assert rows(path, "de", columns={"deu": 2}, header=True) == [("Katze",)]
    assert rows(path, columns={"en": "Dog", "de": "Hund"}) == [("cat", "Katze")]
    assert rows(write("b.csv", "id,text\n1,Halo\n"), "id") == [("Halo",)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "a\tb\tc\n", "set `columns`"),
        ("a.csv", "en,fr\ndog,chien\n", "among 'en', 'fr'"),
        ("a.csv", "en-US,en-GB,de\na,b,c\n", "could be en-us or en-gb"),
        ("a.csv", "en,de\na,b\nYes, sir,Ja\n", "line 3 has 3 cells"),
        ("a.csv", 'en,de\n"open,b\nc,d\n', "line 2: a quote is not closed"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en": "a",}\n', "line 2 is not a JSON object"),
        ("a.json", '[{"en": "a", "de": "b"},\n', "line 2 .*the array never ends"),
        ("a.json", '[["a", "b"]]', "another kind of value"),
        ("a.tsv", "1\tEin Hund\n2\tEine Katze\n", "column 1 holds numbers or ids"),
        ("a.jsonl", '{"a":' * 100_000, "nested too deeply"),
        ("a.jsonl", '{"en": ["a"], "de": "b"}', "`en` holds a list"),
        ("a.jsonl", '{"en": "a", "fr": "b"}', "among 'en', 'fr'"),
        ("a.xlsx", "en,de\n", "not xlsx"),
        ("a.xlsx", as_xlsx(train=[("en", "de")], test=[("en", "de")]), "`sheet` to one of 'train', 'test'"),
        ("a.parquet", "en,de\n", "not Parquet"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_ambiguous_or_broken_tables_name_the_cause(name, content, message, write, rows):
    with pytest.raises(CorpusError, match=message):
        rows(write(name, content))


def test_a_workbook_bomb_is_refused(tmp_path, rows):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 20_000_000)
    with pytest.raises(CorpusError, match="unpacks to 19 MiB"):
        rows(tmp_path / "a.xlsx")


@pytest.mark.parametrize("nested", [False, True])
def test_records_flat_or_with_a_translation_object(nested, write, rows, tmp_path):
    records = [{"deu": de, "eng": en} for en, de in [*ROWS, ("alone", None)]]
    records = [{"id": 1, "translation": record} for record in records] if nested else records
    (tmp_path / "set").mkdir()
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "set/train-0.parquet")
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "set/test-0.parquet")
    for path in (write("a.jsonl", [json.dumps(record) for record in records]), tmp_path / "set"):
        assert rows(path) == [*ROWS, ("alone", "")]
        assert rows(path, "de") == [(de,) for _, de in ROWS]


@quick
@given(st.lists(st.tuples(texts, texts), max_size=5), st.sampled_from(",;"))
def test_any_csv_reads_back(tmp_path_factory, rows, table, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(as_csv([("en", "de"), *table], delimiter=separator).encode())
    assert rows(path) == [row for row in (tuple(map(tidy, row)) for row in table) if any(row)]


@quick
@given(st.lists(st.tuples(*[texts.map(tidy).filter(bool)] * 2), max_size=5), st.sampled_from(["en", "en de"]))
def test_written_tsv_reads_back(tmp_path_factory, rows, table, languages):
    path, codes = tmp_path_factory.getbasetemp() / "any.txt", languages.split()
    batches = [pa.record_batch({"en": [en], "de": [de]}) for en, de in table]
    with path.open("wb") as stream:
        write_tsv(batches, codes, stream)
    assert rows(path, languages) == [row[: len(codes)] for row in table]


@pytest.mark.parametrize(
    "table",
    [
        [("source", "target"), ("a", "b")],
        [("a", "b"), ("English", "German"), ("c", "d")],
        [('"a"', '"b"')] * 3,
        [('"a ""b"""', "c"), ('"d"', '""')],
        [("sep=;", "a"), ("b", "c")],
    ],
)
def test_written_tsv_that_looks_like_something_else_reads_back(table, rows, tmp_path):
    with (tmp_path / "a.tsv").open("wb") as stream:
        write_tsv([pa.record_batch(list(zip(*table, strict=True)), names=["en", "de"])], ["en", "de"], stream)
    assert rows(tmp_path / "a.tsv") == table


def test_rows_of_language_codes_are_no_header(cases, write, rows):
    clean = rows(cases / "clean.tsv")
    assert rows(cases / "code-columns.csv") == clean
    assert rows(cases / "code-columns.csv", "de en") == [row[::-1] for row in clean]
    assert rows(cases / "code-columns.csv", "de") == [row[1:] for row in clean]
    assert rows(cases / "code-columns.txt")[::3] == [
        ("The train leaves at eight.", "Der Zug fährt um acht Uhr ab."),
        ("We need more bread.", "Wir brauchen noch mehr Brot."),
    ]
    mixed = [("English", "A dog", "German", "Ein Hund"), ("German", "Die Katze", "English", "The cat")]
    assert rows(write("a.tsv", mixed)) == [("A dog", "Ein Hund"), ("The cat", "Die Katze")]
    sentences = [("1", "deu", "Ein Hund"), ("2", "fra", "Un chat"), ("5", "deu", "Die Katze")]
    assert rows(write("sentences.txt", sentences), "de") == [("Ein Hund",), ("Die Katze",)]


def test_a_row_of_language_names_among_the_rows_is_text(cases, write, rows):
    assert len(rows(cases / "language-name-row.tsv")) == 7
    glossary = [("Danish", "Dänisch"), ("English", "Deutsch"), ("Greek", "Griechisch")]
    assert rows(write("a.tsv", glossary)) == glossary
    labels = [("Save", "Speichern"), ("Open", "Öffnen"), ("EN", "DE"), ("Close", "Schließen")]
    assert rows(write("b.tsv", labels)) == labels
    assert rows(write("c.tsv", [("Exported", "2024-03-01"), ("Language", "de"), ("en", "de"), *ROWS])) == ROWS


@pytest.mark.parametrize(
    "row",
    [
        "{en}\t{de}\tCC-BY 2.0 (France) Attribution: tatoeba.org #{n} (CM) & #7{n} (Pfirsich)",
        "{n}\t{en}\t7{n}\t{de}",
        "doc_{n}\tnews\t{en}\t{de}\t0.9{n}",
    ],
)
def test_ids_and_credits_are_not_text(row, pairs, write, rows):
    lines = [row.format(n=n, en=en, de=de) for n, (en, de) in enumerate(pairs)]
    assert rows(write("deu.txt", lines)) == pairs


def test_a_header_shows_above_ids_whatever_it_says(pairs, write, rows):
    assert rows(write("a.tsv", [("Nr", "Vorlage", "Fassung"), *((str(n), *p) for n, p in enumerate(pairs))])) == pairs


def test_a_row_has_the_number_of_its_line(write):
    (document,) = documents(Source(path=str(write("a.csv", 'Title\n\nen,de\n"a\nb",c\nd,e\n'))), ["en", "de"])
    assert next(document.batches())["row_id"].to_pylist() == [4, 6]


@quick
@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=5), st.sampled_from([None, 1]), st.integers(1, 20))
def test_any_json_array_reads_back_wherever_it_is_cut(table, indent, step):
    text = json.dumps([{"en": en, "de": de} for en, de in table], indent=indent)
    chunks = (text[start : start + step] for start in range(0, len(text), step))
    with mock.patch.object(jsonl, "CHUNK", 1):
        assert list(map(tuple, jsonl.parse(chunks, File(Path("a"), Source(path="a")), ["en", "de"]))) == table


def test_a_json_object_without_end_is_refused(write, rows):
    with pytest.raises(CorpusError, match="line 2 .*longer than 16,000,000"):
        rows(write("a.json", '[\n{"en": "' + "a" * 40_000_000))
