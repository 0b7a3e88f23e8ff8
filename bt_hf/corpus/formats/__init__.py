"""One reader a format. Each gives rows of untidied text, with a value for each language asked for."""

from collections.abc import Iterator, Sequence
from importlib import import_module

from bt_hf.corpus.files import Row
from bt_hf.corpus.formats import parallel
from bt_hf.corpus.locating import Part

_READERS = {"text": "delimited", "tsv": "delimited", "csv": "delimited", "xml": "any_xml"}


def read_part(part: Part, languages: Sequence[str]) -> Iterator[Row]:
    file = part[0]
    is_table = file.format == "text" and (len(part) < len(languages) or _numbers_columns(part))
    if (file.format in parallel.FORMATS and not is_table) or len(part) > 1:
        return parallel.read(part, languages)
    # Imported on demand, since most bring a library that is slow to load.
    return import_module(f"{__name__}.{_READERS.get(file.format, file.format)}").read(file, languages)


def _numbers_columns(part: Part) -> bool:
    return any(isinstance(column, int) for column in part[0].source.columns.values())
