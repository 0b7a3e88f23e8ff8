"""The inline codes of TMX and XLIFF. Formatting is removed, and a code that stands for text leaves that text."""

import html
import re
from collections.abc import Mapping, Sequence
from itertools import count

from bt_hf.corpus.formats.markup import Element, local_name
from bt_hf.corpus.lines import LOST_CODE
from bt_hf.corpus.spans import find_spans
from bt_hf.recipe.languages import written_without_spaces

_PAIRED = {"bpt", "ept", "it", "ut", "bx", "ex", "sc", "ec"}  # each opens or closes a stretch of formatting
_STANDALONE = {"ph", "x"}
_BREAK_TYPES = {"lb", "pb", "xlf:lb", "xlf:pb", "x-br", "x-tab", "tab", "br"}
_BREAK = re.compile(r"\\(?:[nrt]$|line|tab|par\b)|(?:<[^<>]*>)*?</?(?:w:)?(?:br|hr|tab|p|div|li|td|th|tr|h\d)\b", re.I)
_FORMATTING_TYPES = {"fmt", "bold", "italic", "ulined", "underlined", "index", "fnote", "enote"}
_FORMATTING = re.compile(r"(?:<(?!img\b|input\b)[^<>]*(?<!/)>\s*)+|[{}]|\{?\\.*", re.I | re.DOTALL)  # tags, or RTF
_MEMOQ = re.compile(r'<mq:(?:ch|rxt)\b[^<>]*?\bval="([^"]*)"')

# Until the two sides of a unit meet, a code with no text is its name between two characters that XML forbids.
_UNKNOWN = re.compile("\x01([^\x02]*)\x02")
_HOLE = re.compile(r"(?<=\w)\x01[^\x02]*\x02(?=\w)|(?<![^\s(\[„“\"'«‘:])\x01[^\x02]*\x02(?![\w\x01])")


def text_of(element: Element | None, data: Mapping[str, str] | None = None) -> str:
    """`data` is an XLIFF 2 unit's original data, by id. Pass the results for a row to `with_stand_ins`."""
    positions = count(1)

    def content(parent: Element) -> str:
        pieces = [parent.text or ""]
        for child in parent:
            pieces += [inline(child), child.tail or ""]
        return "".join(pieces)

    def inline(child: Element) -> str:
        name = local_name(child)
        if name in _PAIRED or name in _STANDALONE:
            text = _equivalent(child, data or {})
            return f"\x01{child.get('x') or child.get('id') or next(positions)}\x02" if text is None else text
        if name == "cp":  # a control character that XML cannot hold
            return " "
        return "" if child.get("mtype") == "x-sdl-deleted" else content(child)

    return "" if element is None else content(element)


def _equivalent(code: Element, data: Mapping[str, str]) -> str | None:
    """The text that a code stands for, or None if it may stand for some and does not say which."""
    kinds = {code.get(attribute) for attribute in ("type", "ctype", "subType")}
    stated = code.get("equiv-text") or code.get("equiv")
    native = stated or data.get(code.get("dataRef", "")) or code.text or ""
    if memoq := _MEMOQ.match(native):
        native = html.unescape(memoq[1])
    if kinds & _BREAK_TYPES or _BREAK.match(native):
        return " "
    if local_name(code) in _PAIRED and not stated and not native.isspace():
        return ""
    if kinds & _FORMATTING_TYPES or _FORMATTING.fullmatch(native):
        return ""
    if not native or len(code) or any(span.kind == "tag" for span in find_spans(native)):
        return None
    return html.unescape(native)


def with_stand_ins(row: Sequence[str], languages: Sequence[str]) -> Sequence[str]:
    """A code whose removal would leave a hole or fuse two words becomes `{1}`, `{2}` and so on, on every side."""
    if not any("\x01" in text for text in row):
        return row
    if not any(_UNKNOWN.sub("", text).strip() for text in row):
        return [""] * len(row)
    row = [re.sub("\x02\x01[^\x02]*", "", text) for text in row]  # codes that touch are one
    needed = dict.fromkeys(hole[0] for text in row for hole in _HOLE.finditer(text))
    on_every_side = set.intersection(*({code[0] for code in _UNKNOWN.finditer(text)} for text in row))
    stand_ins = {code: f"{{{number}}}" if code in on_every_side else LOST_CODE for number, code in enumerate(needed, 1)}
    return [_replaced(text, stand_ins, language) for text, language in zip(row, languages, strict=True)]


def _replaced(text: str, stand_ins: Mapping[str, str], language: str) -> str:
    def replacement(code: re.Match[str]) -> str:
        stand_in = stand_ins.get(code[0], "")
        before, after = text[code.start() - 1 : code.start()], text[code.end() : code.end() + 1]
        if written_without_spaces(language):
            return stand_in
        if not stand_in:
            return " " if before.strip() and after.isalnum() and before in ".,;:!?)" else ""
        return f"{' ' if before.isalnum() else ''}{stand_in}{' ' if after.isalnum() else ''}"

    return _UNKNOWN.sub(replacement, text)
