"""Tidying a batch of texts, and undoing HTML entities and mojibake. Only suspect texts are looked at one by one."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from ftfy import fix_encoding  # slow to load, and most corpora never need it
lazy from ftfy.fixes import unescape_html

from bt_hf.corpus.lines import tidy
from bt_hf.corpus.spans import find_spans


def _misread(codec: str, first: int, last: int) -> str:
    """A pattern for these bytes as a one-byte encoding shows them. Its unassigned bytes show as controls."""
    return f"[{''.join(bytes([byte]).decode(codec, 'ignore') for byte in range(first, last + 1))}\x80-\x9f]"


def _misread_utf8(codec: str) -> str:
    rest = _misread(codec, 0x80, 0xBF)
    return f"{_misread(codec, 0xC2, 0xDF)}{rest}|{_misread(codec, 0xE0, 0xF4)}{rest}{rest}"


# The last are Mac Roman's commonest, and an à whose no-break space has become a plain one.
_MOJIBAKE = "|".join([*map(_misread_utf8, ("cp1252", "cp1250", "cp1251")), "√[^ -~]|‚Ä|Ã |Ã$"])
_ENTITY = "&#?[0-9A-Za-z]{1,24};"
# `tidy` never changes these: Latin, Greek, Cyrillic, Arabic, Chinese, Japanese and Korean letters, and signs.
_PLAIN = " -~\xa0-\u02ff\u0388-\u0482\u0620-\u064a\u2010-\u2027\u202f-\u205e\u20a0-\u20c0\u3001-\u3029\u3041-\u3096"
_PLAIN += "\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff9d"
_SUSPECT = rf"[^{_PLAIN}]|  |^\pZ|\pZ$|{_ENTITY}|{_MOJIBAKE}"

_find_mojibake, _find_entity = re.compile(_MOJIBAKE).search, re.compile(_ENTITY).search
_XML_ESCAPE = re.compile("&(?=(?:lt|gt|amp|quot);)")
_MAX_ESCAPINGS = 3  # "&amp;quot;" was escaped twice


def repair_all(texts: list[str]) -> pa.Array:
    """The same as `repair` on each text. The list is changed too."""
    suspects: Iterable[int]
    try:
        column = pa.array(texts, pa.string())
        suspects = np.flatnonzero(matches(column, _SUSPECT)).tolist()
        if not suspects:
            return column
    except UnicodeEncodeError:  # JSON can hold half of a surrogate pair
        suspects = range(len(texts))
    for row in suspects:
        texts[row] = repair(texts[row])
    return pa.array(texts, pa.string())


def matches(column: pa.Array, pattern: str) -> np.ndarray:
    """Whether each text holds a match of an RE2 pattern, in which \\w and \\d are ASCII."""
    return pc.match_substring_regex(column, pattern).to_numpy(zero_copy_only=False)


def repair(text: str) -> str:
    if _find_entity(text):
        text = _unescape(text)
    if _find_mojibake(text):
        text = fix_encoding(text)
    return tidy(text)


def _unescape(text: str) -> str:
    # Among tags, "&lt;" is how a "<" has to be written.
    if any(span.kind == "tag" for span in find_spans(text)):
        return unescape_html(_XML_ESCAPE.sub("&amp;", text))
    for _ in range(_MAX_ESCAPINGS):
        text = unescape_html(text)
    return text
