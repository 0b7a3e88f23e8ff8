"""A file that is only known to be XML. Its root element tells the format."""

from collections.abc import Iterator, Sequence

from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import markup, tmx, wmt, xliff
from bt_hf.errors import CorpusError

_BY_ROOT = {"tmx": tmx.read, "xliff": xliff.read, "dataset": wmt.read}


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    if file.is_pipe:  # it cannot be opened twice, and the other two have a `format` of their own
        return wmt.read(file, languages)
    first = next(markup.elements(file, "*"))
    root = markup.local_name(first.getroottree().getroot())
    if root not in _BY_ROOT:
        raise CorpusError(
            f"{file} starts with <{root}>, so it is not TMX, XLIFF or a WMT test set. Convert it to one of "
            "those or to TSV. If its text is in <seg> elements of one language, set `format: sgml`."
        )
    return _BY_ROOT[root](file, languages)
