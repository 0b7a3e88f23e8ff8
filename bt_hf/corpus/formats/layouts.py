"""Text files whose lines are not sentences or paragraphs: web pages, subtitles and hard-wrapped prose."""

import re
from collections.abc import Sequence
from itertools import pairwise

from bt_hf.corpus.sentences import FULL_STOPS
from bt_hf.errors import CorpusError

_WAY_OUT = "If its lines are right as they are, set `format: text`."
_EXTRACT = "Extract its text, with one sentence or paragraph a line."
_FIRST_LINES = {
    r"<(?:!doctype html|html|head|body)\b": f"an HTML page. {_EXTRACT}",
    r"<(?:\?xml|tmx|xliff)\b": "XML. Name it .xml if it is TMX, XLIFF or a WMT test set, or else extract its text.",
    r"<(?:src|ref|tst)set\b": "WMT's SGML. Set `format: sgml`.",
    r"\[script info\]": f"a file of subtitles. {_EXTRACT}",
    r"version https://git-lfs\.": "a Git LFS pointer. Fetch the file itself with `git lfs pull`.",
}
_BLOCK_TAG = re.compile(r"\s*</?(?:p|div|h\d|[uo]l|li|table|t[dhr]|section|article|meta|script)[\s>]", re.IGNORECASE)
_COMMENT = re.compile(r"\s*<!--.*-->\s*$")
_TIME = r"\d\d?:\d\d(?::\d\d)?[,.]\d{1,3}"
# SRT, WebVTT, SBV and Whisper give two times, LRC gives one, and MicroDVD two frames.
_CUE_TIMES = re.compile(rf"\s*(?:\[?{_TIME}(?: ?--> ?|,)\d\d?:\d\d|\[{_TIME}\]|\{{\d+\}}\{{\d\d+\}})")
_CUE_SHARE = 0.15

_STOP = rf"[.!?…{FULL_STOPS}]"
_FINISHED = re.compile(rf"(?:{_STOP}|[:;>])\W*$")
_INNER_STOP = re.compile(rf"\w\w{_STOP}\W? \w|[{FULL_STOPS}]\w")
_WIDTHS = range(20, 161)
_NEARLY_FULL = 0.9  # text from a page in a proportional font has a ragged edge
_MIN_BREAKS = 3
_MIN_STOPS_WITHOUT_CAPITALS = 8


def refuse_documents(sample: Sequence[str], name: str) -> None:
    lines = [line for line in sample if line.strip() and not _COMMENT.match(line)]
    for pattern, description in _FIRST_LINES.items():
        if lines and re.match(pattern, lines[0].lstrip(), re.IGNORECASE):
            raise CorpusError(f"{name} is not plain text, but {description} {_WAY_OUT}")
    if sum(bool(_BLOCK_TAG.match(line)) for line in lines) > max(2, len(lines) / 2):
        raise CorpusError(f"{name} is not plain text, but HTML. {_EXTRACT} {_WAY_OUT}")
    if sum(bool(_CUE_TIMES.match(line)) for line in lines) > _CUE_SHARE * len(lines):
        raise CorpusError(
            f"{name} holds subtitles, whose cues cut sentences apart. Remove the cues' numbers and times, and "
            f"join their text into whole sentences. {_WAY_OUT}"
        )


def refuse_wrapped(sample: Sequence[str], name: str) -> None:
    """In wrapped text, many lines break off in mid-sentence just where the next word would not have fitted."""
    lines = [line.rstrip() for line in sample]
    lengths = sorted(filter(None, map(len, lines)))
    width = lengths[len(lengths) * 19 // 20] if lengths else 0
    if width not in _WIDTHS:
        return
    breaks = [
        (number, following.lstrip())
        for number, (line, following) in enumerate(pairwise(lines), 1)
        if following and not _FINISHED.search(line[-10:]) and _is_full(line, following, width)
    ]
    # Headings and captions may lack full stops too, but then the next line starts afresh.
    run_on = [number for number, following in breaks if not following[0].isupper() or _INNER_STOP.search(following)]
    if len(breaks) >= max(_MIN_BREAKS, len(lengths) / 3) and len(run_on) >= len(breaks) / 2 and _is_prose(lines):
        raise CorpusError(
            f"{name} is hard-wrapped at about {width} characters: line {run_on[0]:,} and many others break off in "
            f"mid-sentence. Join the lines of each paragraph, as `perl -00 -ple 's/\\s*\\n\\s*/ /g'` does. {_WAY_OUT}"
        )


def _is_prose(lines: Sequence[str]) -> bool:
    """Without capitals, any line looks like a continuation, so sentences have to end in mid-line too."""
    filled = list(filter(None, lines))
    inner_stops = sum(bool(_INNER_STOP.search(line)) for line in filled)
    final_stops = sum(bool(_FINISHED.search(line[-10:])) for line in filled)
    capitals, small_letters = (sum(is_case(line[0]) for line in filled) for is_case in (str.isupper, str.islower))
    if capitals >= len(filled) / 10 and capitals + small_letters > len(filled) * 2 / 3:
        return inner_stops + final_stops >= len(filled) / 5
    return inner_stops >= max(_MIN_STOPS_WITHOUT_CAPITALS, len(filled) / 5)


def _is_full(line: str, following: str, width: int) -> bool:
    next_word = min(len(following.split()[0]), width // 4)  # in Chinese it would be the whole line
    return len(line) + 1 + next_word > _NEARLY_FULL * width
