import bz2
import gzip
import lzma
import os
import sys

import pyarrow as pa
import pytest

from bt_hf.corpus import check, fingerprint, read, read_whole, spool_stdin
from bt_hf.errors import CorpusError
from bt_hf.recipe import Source

PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def sources(path, **settings):
    return [Source(path=str(path), **settings)]


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files_read_whole_or_not_at_all(suffix, write, rows):
    pack = PACKERS[suffix]
    assert rows(write(f"a.tsv.{suffix}", pack(b"a\tb\n") + pack(b"c\td\n"))) == [("a", "b"), ("c", "d")]
    for damaged in (pack(str(list(range(9999))).encode())[:-20], b"not compressed at all\n"):
        with pytest.raises(CorpusError, match="damaged"):
            rows(write(f"b.{suffix}", damaged), "en")


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_compression_bomb_is_refused(suffix, write, rows):
    with pytest.raises(CorpusError, match="500 times its size"):
        rows(write(f"bomb.{suffix}", PACKERS[suffix](b"\n" * 2_000_000) * 50), "en")


@pytest.mark.parametrize("german", ["c.de", "c.DE-de", "c.deu", "c.deu_Latn", "c.de.txt", "c_de.txt"])
def test_a_prefix_finds_languages_however_they_are_spelled(german, write, rows, tmp_path):
    write("x [1]/c.en", "dog\n\n\nalone\n\n\n")
    write(f"x [1]/{german}", "Hund\n\nallein\n\n")
    write("x [1]/c-other.de", "Katze\n")
    assert rows(tmp_path / "x [1]/c") == [("dog", "Hund"), ("", "allein"), ("alone", "")]


@pytest.mark.parametrize("pattern", ["part?", "part*", "part?.*", "*.en"])
def test_a_glob_pairs_its_files(pattern, write, rows, tmp_path):
    for number in "21":
        for language in ("en", "de", "fr"):
            write(f"part{number}.{language}", language + number)
    assert rows(tmp_path / pattern) == [("en1", "de1"), ("en2", "de2")]


def test_unequal_files_are_refused_with_both_counts(write, rows, tmp_path):
    write("c.en", "a\n" * 2000)
    write("c.de", "b\n" * 2003)
    for look in (lambda: check(sources(tmp_path / "c"), ["en", "de"]), lambda: rows(tmp_path / "c")):
        with pytest.raises(CorpusError, match=r"c\.en has 2,000 lines but .*c\.de has 2,003"):
            look()


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("c", r"Cannot find .*c\.de"),
        ("c.en", "give the prefix"),
        ("nothing", "no prefix of nothing.en and nothing.de"),
        ("twice", "both `en`"),
        ("pictures", "no corpus files for en and de"),
        ("", "both `en`"),
        ("old.xls", r"cannot read \.xls"),
        ("empty.tsv", "no text"),
    ],
)
def test_wrong_paths_say_what_is_wrong(path, message, write, tmp_path):
    for name in ("c.en", "twice.en", "twice.en.txt", "twice.de", "old.xls", "pictures/a.png"):
        write(name, "text\n")
    write("empty.tsv", "")
    with pytest.raises(CorpusError, match=message):
        check(sources(tmp_path / path), ["en", "de"])


def test_wrong_direction_and_wrong_language_are_caught(write, pairs):
    path = write("c.tsv", pairs)
    check(sources(path), ["en", "de"])
    with pytest.raises(CorpusError, match="wrong way round"):
        read_whole(sources(path), ["de", "en"])
    with pytest.raises(CorpusError, match="`fr` looks like German"):
        check(sources(path), ["en", "fr"])
    check(sources(path, columns={"de": 2, "en": 1}), ["de", "en"])
    check(sources(path, check_language=False), ["de", "en"])
    check(sources(path), ["xx", "qaa"])


def test_stdin_is_checked_as_it_is_read(stdin, pairs, rows):
    text = "".join(f"{english}\t{german}\n" for english, german in pairs)
    stdin(text)
    check(sources("-"), ["en", "de"])
    assert rows("-") == pairs
    stdin(text)
    with pytest.raises(CorpusError, match=r"standard input.*wrong way round"):
        rows("-", "de en")


def test_reading_stops_when_the_caller_does(stdin):
    stdin("a line of text\n" * 200_000)
    next(read(sources("-"), ["xx"]))
    assert sys.stdin.buffer.tell() < 500_000


def test_dev_sets_are_not_filtered(write):
    table = read_whole(sources(write("dev.tsv", "a\tb\n\t\na\tb\n123\t\n")), ["en", "de"])
    assert table.to_pydict() == {"en": ["a", "a", "123"], "de": ["b", "b", ""]}


def test_a_fingerprint_follows_content_and_reader_settings(write):
    path = write("a.tsv", "a\tb\n")
    key = fingerprint(sources(path), ["en", "de"])
    assert fingerprint(sources(write("moved/b.tsv", "a\tb\n"), weight=3), ["en", "de"]) == key
    assert fingerprint(sources(path, encoding="cp1252"), ["en", "de"]) != key
    assert fingerprint(sources(path), ["de", "en"]) != key
    before = path.stat()
    os.utime(write("a.tsv", "a\tc\n"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert fingerprint(sources(path), ["en", "de"]) != key
    assert len({fingerprint(sources(f"hf://datasets/a/b@{commit}"), ["en"]) for commit in "12"}) == 2


def test_stdin_has_a_fingerprint_once_spooled(stdin, rows, tmp_path):
    stdin("a\tb\n")
    with pytest.raises(CorpusError, match="only once"):
        fingerprint(sources("-"), ["en", "de"])
    spooled = spool_stdin(Source(path="-"), tmp_path)
    assert fingerprint([spooled], ["en", "de"])
    assert rows(spooled.path) == [("a", "b")]
