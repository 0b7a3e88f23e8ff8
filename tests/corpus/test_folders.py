import io
import zipfile

import pytest

from bt_hf.corpus import fingerprint, paired, read_whole
from bt_hf.errors import CorpusError
from bt_hf.recipe import Source

PAIRS = [("dog", "Hund"), ("cat", "Katze")]
LAYOUTS = {
    "OPUS": {
        "Books.de-en.en": "dog\ncat",
        "Books.de-en.de": "Hund\nKatze",
        "Books.de-en.xml": "<cesAlign/>",
        "Books.de-en.ids": "1",
        "README": "Read me",
        "LICENSE": "Free",
    },
    "names": {"english.txt": "dog\ncat", "german.txt": "Hund\nKatze", "logo.png": "", "__MACOSX/._german.txt": "?"},
    "endings": {"train_en.txt": "dog\ncat", "train_de.txt": "Hund\nKatze", "train_fr.txt": "?"},
    "words": {"A EN.txt": "dog", "A DE.txt": "Hund", "my_pets_en_GB.txt": "cat", "my_pets_de_AT.txt": "Katze"},
    "folders": {"en/a.txt": "dog", "en/b.txt": "cat", "de/a.txt": "Hund", "de/b.txt": "Katze"},
    "formats": {"a.csv": "en,de\ndog,Hund", "more/b.jsonl": '{"en": "cat", "de": "Katze"}'},
    "splits": {"train.en": "dog\ncat", "train.de": "Hund\nKatze", "train.fr": "?", "test.en": "a", "test.de": "b"},
}


def archive(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as opened:
        for name, content in files.items():
            opened.writestr(name, content)
    return data.getvalue()


def sources(*paths):
    return [Source(path=str(path)) for path in paths]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_folder_and_its_archive_read_alike(layout, write, rows, tmp_path):
    for name, content in LAYOUTS[layout].items():
        write(f"corpus/{name}", content)
    for path in (tmp_path / "corpus", write("a.zip", archive(LAYOUTS[layout]))):
        assert rows(path) == PAIRS
        assert rows(path, "de") == [pair[1:] for pair in PAIRS]


def test_the_archive_of_tatoeba_pairs(write, rows):
    files = {"deu.txt": "dog\tHund\tCC-BY 2.0\ncat\tKatze\tCC-BY 2.0", "_about.txt": "Terms of use"}
    assert rows(write("deu-eng.zip", archive(files))) == PAIRS


def test_a_folder_of_text_files(write, rows, tmp_path):
    for name, content in {"2.txt": "Katze", "1.txt": "Hund", "AA/wiki_00": "Maus", ".git/config": "?"}.items():
        write(f"texts/{name}", content)
    assert rows(tmp_path / "texts", "de") == [("Hund",), ("Katze",), ("Maus",)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (archive({"a.de": "\n" * 40_000_000}), "500 times its size"),
        (archive({"a.de": "Hund"})[:-9], "damaged"),
        (archive({"a.de": "Hund"}).replace(b"a.de", b"b.de", 1), "damaged"),
        (archive({"a.docx": "Hund"}), "no corpus files"),
    ],
    ids=["bomb", "cut short", "altered", "no text"],
)
def test_a_bad_archive_is_refused(content, message, write, rows):
    with pytest.raises(CorpusError, match=message):
        rows(write("a.zip", content), "de")


def test_parallel_files_can_be_named_one_by_one(write, pairs):
    first, second = (write(name, [pair[side] for pair in pairs[:4]]) for side, name in enumerate(("a.txt", "b.txt")))
    german, english = write("x.de", [pairs[4][1]]), write("y.en", [pairs[4][0]])
    paths = [first, second, write("more.tsv", pairs[5:]), german, english]
    table = read_whole(sources(*paths), ["en", "de"])
    assert [tuple(row.values()) for row in table.to_pylist()] == [pairs[row] for row in (0, 1, 2, 3, 5, 4)]
    joined = paired(sources(*paths), ["en", "de"])
    assert len(joined) == 3 and paired(joined, ["en", "de"]) == joined

    key = fingerprint(sources(first, second), ["en", "de"])
    write("b.txt", [pair[1] for pair in pairs])
    assert fingerprint(sources(first, second), ["en", "de"]) != key
    with pytest.raises(CorpusError, match="has 4 lines but"):
        read_whole(sources(first, second), ["en", "de"])


def test_a_fault_in_the_second_file_is_blamed_on_it(write):
    paths = write("a.txt", "The door"), write("b.txt", "Die Tür".encode("cp1252"))
    with pytest.raises(CorpusError, match=r"b\.txt, line 1 is not utf-8"):
        read_whole(sources(*paths), ["en", "de"])
