"""TMX translation memories, from version 1.1 on."""

from collections.abc import Iterator, Sequence

from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import markup, units


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    return units.read(map(_unit, markup.elements(file, "tu")), file, languages)


def _unit(element: markup.Element) -> units.Unit:
    unit: units.Unit = {}
    for variant in element.iterchildren("{*}tuv"):
        code = variant.get(markup.XML_LANG) or variant.get("lang") or "und"
        unit.setdefault(code.strip().lower(), markup.text_of(variant.find("{*}seg")))
    return unit
