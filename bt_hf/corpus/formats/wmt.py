"""WMT's XML test sets. Of several references the first is read, and systems' outputs never are."""

from collections.abc import Iterator, Sequence

from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import markup, units


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    return units.read(_units(file), file, languages)


def _units(file: File) -> Iterator[units.Unit]:
    for document in markup.elements(file, "doc"):
        by_id: dict[str, units.Unit] = {}
        for version in (*document.iterchildren("src"), *document.iterchildren("ref")):
            for position, segment in enumerate(version.iter("seg"), 1):
                unit = by_id.setdefault(segment.get("id", str(position)), {})
                unit.setdefault(version.get("lang", "und"), markup.text_of(segment))
        yield from by_id.values()
