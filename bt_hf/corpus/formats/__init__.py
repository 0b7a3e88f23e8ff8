"""One reader a format. Each gives rows of untidied text, with a value for each language asked for."""

from collections.abc import Iterator, Sequence
from importlib import import_module

from bt_hf.corpus.files import Part, Row
from bt_hf.corpus.formats import parallel

_READERS = {"tsv": "delimited", "csv": "delimited", "xml": "any_xml"}


def read_part(part: Part, languages: Sequence[str]) -> Iterator[Row]:
    if len(part) > 1:
        sides = [read_part((file,), [language]) for file, language in zip(part, languages, strict=True)]
        return parallel.side_by_side(part, sides)
    # Imported on demand, since most bring a library that is slow to load.
    return import_module(f"{__name__}.{_READERS.get(part[0].format, part[0].format)}").read(part[0], languages)
