import pyarrow as pa
import pytest

from bt_hf.corpus import check, read_whole, select_in_domain
from bt_hf.errors import CorpusError
from bt_hf.recipe import Source


@pytest.fixture
def whole(shared):
    return lambda path, languages: read_whole([Source(path=str(shared / "data" / path))], languages.split())


@pytest.mark.parametrize(
    ("path", "languages", "count", "start"),
    [
        ("news/newstest2009", "de en", 2525, "Die Prager"),
        ("news/articles.de.gz", "de", 1028, ""),
        ("medical/train", "en fr", 29_693, "Abstract"),
        ("tatoeba/en-de.tsv.gz", "en de", 169_197, "Hi."),
        ("formats/lisa-ImportTest1F.utf16le.tmx", "en-US en-GB", 3, "à=agrave"),
        ("formats/lisa-ImportTest2A.utf16le-inline-tags.tmx", "en fr", 7, "The big black cat sleeps."),
        ("formats/lisa-ImportTest1J_many.many-languages.tmx", "en-GB en-US", 2, "First entry in UK"),
        ("formats/lisa-ImportTest1J_many.many-languages.tmx", "es en", 1, "[not to import] Third"),
        ("formats/omegat-project_save.tmx", "en fr", 5, "Apertium"),
        ("formats/omegat-ex.14.5.v20.xlf", "en", 2, "It was a unique bill."),
        ("formats/sap-191.en-ja.v12.xlf", "ja en", 15, "作業パッケージ登録"),
        ("formats/symfony-validators.de.v12.xlf", "deu eng", 116, "Dieser Wert sollte false"),
        ("formats/newstest2019-ende", "en de", 75, "Welsh AMs"),
        ("formats/sample-src-ref.xml", "en ha", 59, "Jeetendra"),
    ],
)
def test_published_files_read_right(path, languages, count, start, whole):
    table = whole(path, languages)
    assert table.num_rows == count
    assert table[0][0].as_py().startswith(start)


@pytest.mark.parametrize(
    ("path", "languages"),
    [
        ("news/newstest20??", "en de"),
        ("news/newstest2014-enfr", "en fr"),
        *(("scripts/ntrex", f"en {language}") for language in ("ar", "ja", "th", "zh")),
        ("news/articles.de.gz", "de"),
    ],
)
def test_professional_text_survives(path, languages, shared, cleaned):
    _, counts = cleaned(shared / "data" / path, languages)
    assert counts.kept >= 0.99 * (counts.read - counts.dropped.get("duplicate", 0))


@pytest.mark.parametrize(
    ("path", "language"),
    [("news/newstest2014.en", "de"), ("news/newstest2014-enfr.fr", "en"), ("scripts/ntrex.en", "zh")],
)
def test_another_language_does_not(path, language, shared, cleaned):
    _, counts = cleaned(shared / "data" / path, language)
    assert counts.kept < 0.05 * counts.read


def test_swapped_short_lines_are_caught(shared):
    with pytest.raises(CorpusError, match="wrong way round"):
        check([Source(path=str(shared / "data/tatoeba/en-de.tsv.gz"))], ["de", "en"])


def test_medical_lines_are_found_among_news(whole):
    medical = whole("medical/test", "en")
    table = pa.concat_tables([medical, whole("news/newstest20??.en", "en")])
    picked = select_in_domain(table, "en", whole("medical/train", "en")["en"], len(medical), seed=1)
    assert (picked < len(medical)).mean() > 0.7  # by chance, 0.03
