"""XLIFF 1.2 and 2.0. Suggestions, notes and unfinished translations are not text."""

from collections.abc import Iterator, Sequence

from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import markup, states, units
from bt_hf.corpus.formats.codes import text_of, with_stand_ins
from bt_hf.corpus.formats.markup import XML_LANG, Element


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    return (with_stand_ins(row, languages) for row in units.read(_units(file, languages), file, languages))


def _units(file: File, languages: Sequence[str]) -> Iterator[units.Unit]:
    for element in markup.elements(file, "trans-unit", "unit"):
        if _inherited(element, "translate") == "no":
            continue
        source_code = _inherited(element, "source-language", "srcLang") or languages[0]
        named = element.find(".//{*}target")
        target_code = (
            _inherited(element, "target-language", "trgLang")
            or (named is not None and named.get(XML_LANG))
            or units.other_language(source_code, file, languages)
        )
        is_version_2 = markup.local_name(element) == "unit"
        for source, target in _segments_2(element) if is_version_2 else _segments_1(element):
            # The source comes last, so that it wins in a file that has the same language on both sides.
            yield ({target_code: target} if target.strip() else {}) | {source_code: source}


def _inherited(element: Element, *attributes: str) -> str | None:
    values = (node.get(name) for node in (element, *element.iterancestors()) for name in attributes)
    return next(filter(None, values), None)


def _segments_1(unit: Element) -> list[tuple[str, str]]:
    source, target = text_of(unit.find("{*}source")), unit.find("{*}target")
    if target is not None and states.is_unfinished_1(unit, target):
        target = None
    sources, targets = _marked_segments(unit.find("{*}seg-source")), _marked_segments(target)
    drafts = states.trados_drafts(unit)
    if sources and targets and targets.keys() <= sources.keys():
        return [(text, "" if mark in drafts else targets.get(mark, "")) for mark, text in sources.items()]
    return [(source, "" if drafts else text_of(target))]


def _marked_segments(element: Element | None) -> dict[str, str]:
    marks = element.iterfind(".//{*}mrk[@mtype='seg']") if element is not None else ()
    return {mark.get("mid", ""): text_of(mark) for mark in marks}


def _segments_2(unit: Element) -> list[tuple[str, str]]:
    segments = []
    data = {entry.get("id", ""): text_of(entry) for entry in unit.iterfind("{*}originalData/{*}data")}
    for segment in unit.iterchildren("{*}segment"):
        source, target = text_of(segment.find("{*}source"), data), text_of(segment.find("{*}target"), data)
        segments.append((source, "" if states.is_unfinished_2(segment) else target))
    return segments
