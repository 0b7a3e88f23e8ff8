"""A file that is only known to be XML. Its root element tells the format."""

from collections.abc import Iterator, Sequence
from itertools import count

from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import markup, tmx, wmt, xliff
from bt_hf.errors import CorpusError

_BY_ROOT = {"tmx": tmx.read, "xliff": xliff.read, "dataset": wmt.read}


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    if file.is_pipe:  # it cannot be opened twice, and the other two have a `format` of their own
        return wmt.read(file, languages)
    root = _root(file)
    if root not in _BY_ROOT:
        raise CorpusError(
            f"{file} starts with <{root}>, so it is not TMX, XLIFF or a WMT test set. Convert it to one of "
            "those or to TSV. If its text is in <seg> elements of one language, set `format: sgml`."
        )
    return _BY_ROOT[root](file, languages)


def further_references(file: File, languages: Sequence[str]) -> Iterator[list[str]]:
    """The last language's second, third and later translations in a WMT test set, each with a text a row."""
    if file.is_pipe or _root(file) != "dataset":
        return
    for reference in count(1):
        texts = [row[-1] for row in wmt.read(file, languages, reference)]
        if not any(texts):
            return
        yield texts


def _root(file: File) -> str:
    first = next(markup.elements(file, "*"))
    return markup.local_name(first.getroottree().getroot())
