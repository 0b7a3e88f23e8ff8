"""TMX translation memories, from version 1.1 on."""

from collections.abc import Iterator, Sequence

from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import codes, markup, units
from bt_hf.corpus.formats.states import is_unconfirmed


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    rows = units.read(map(_unit, markup.elements(file, "tu")), file, languages)
    return (codes.with_stand_ins(row, languages) for row in rows)


def _unit(element: markup.Element) -> units.Unit:
    unit: units.Unit = {}
    if is_unconfirmed(element.findtext("{*}prop[@type='x-ConfirmationLevel']")):
        return unit
    for variant in element.iterchildren("{*}tuv"):
        code = variant.get(markup.XML_LANG) or variant.get("lang") or "und"
        unit.setdefault(code.strip().lower(), codes.text_of(variant.find("{*}seg")))
    return unit
