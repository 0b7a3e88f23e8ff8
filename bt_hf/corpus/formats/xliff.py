"""XLIFF 1.2 and 2.0. Suggestions, notes and unfinished translations are not text."""

from collections.abc import Iterator, Sequence

from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import markup, units
from bt_hf.corpus.formats.markup import XML_LANG, Element, text_of

# Tools fill the targets in these states with a copy of the source.
_UNTRANSLATED = {"new", "needs-translation"}


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    return units.read(_units(file, languages), file, languages)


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
    if target is not None and target.get("state") in _UNTRANSLATED and _is_copy(text_of(target), source):
        target = None
    sources, targets = _marked_segments(unit.find("{*}seg-source")), _marked_segments(target)
    if sources and targets and targets.keys() <= sources.keys():
        return [(text, targets.get(mark, "")) for mark, text in sources.items()]
    return [(source, text_of(target))]


def _is_copy(target: str, source: str) -> bool:
    return target.split() == source.split()


def _marked_segments(element: Element | None) -> dict[str, str]:
    marks = element.iterfind(".//{*}mrk[@mtype='seg']") if element is not None else ()
    return {mark.get("mid", ""): text_of(mark) for mark in marks}


def _segments_2(unit: Element) -> list[tuple[str, str]]:
    segments = []
    for segment in unit.iterchildren("{*}segment"):
        source, target = text_of(segment.find("{*}source")), text_of(segment.find("{*}target"))
        is_placeholder = segment.get("state") == "initial" and _is_copy(target, source)
        segments.append((source, "" if is_placeholder else target))
    return segments
