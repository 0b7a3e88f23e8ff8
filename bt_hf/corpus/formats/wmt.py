"""WMT's XML test sets. Systems' outputs are never read."""

from collections.abc import Iterator, Sequence

from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import markup, units


def read(file: File, languages: Sequence[str], reference: int = 0) -> Iterator[Row]:
    """`reference` counts a segment's translations from 0. A segment with fewer is blank in that language."""
    return units.read(_units(file, reference), file, languages)


def _units(file: File, reference: int) -> Iterator[units.Unit]:
    for document in markup.elements(file, "doc"):
        by_id: dict[str, dict[str, list[str]]] = {}
        for version in (*document.iterchildren("src"), *document.iterchildren("ref")):
            for position, segment in enumerate(version.iter("seg"), 1):
                unit = by_id.setdefault(segment.get("id", str(position)), {})
                unit.setdefault(version.get("lang", "und"), []).append("".join(segment.itertext()))
        for unit in by_id.values():
            yield {code: texts[reference] if reference < len(texts) else "" for code, texts in unit.items()}
