"""From bytes to lines, and from any text to a single tidy line."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO, Literal

from bt_hf.corpus.encodings import decode
from bt_hf.errors import CorpusError

MAX_LINE = 1_000_000  # characters
LOST_CODE = "\ufffc"  # Unicode's mark for an object that is not text

_COLOUR_CODES_AND_BOMS = re.compile(r"\x1b\[[0-9;]{0,20}m|\ufeff")
_SPACES_AND_CONTROLS = re.compile(r"[\x00-\x20\x7f-\x9f\u2028\u2029]+")
_PIECE_LENGTH = 2000
_PIECE = re.compile(rf".{{1,{_PIECE_LENGTH}}}(?=[ 。]|\Z)|.{{1,{_PIECE_LENGTH}}}", re.DOTALL)
_LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")


def tidy(text: str) -> str:
    """One line in composed Unicode, with single spaces, however it was saved. No-break spaces stay."""
    if not text.isprintable() or "  " in text:
        text = _SPACES_AND_CONTROLS.sub(" ", _COLOUR_CODES_AND_BOMS.sub("", text))
        text = _LONE_SURROGATE.sub("\ufffd", text)
    return normalize("NFC", text.strip())


def normalize(form: Literal["NFC", "NFKC"], text: str) -> str:
    """A long text goes in pieces, since Python takes quadratic time over a run of accents."""
    if len(text) <= _PIECE_LENGTH:
        return unicodedata.normalize(form, text)
    return "".join(unicodedata.normalize(form, piece) for piece in _PIECE.findall(text))


def read_lines(stream: BinaryIO, name: str, encoding: str = "utf-8") -> Iterator[list[str]]:
    """Every line, tidied, blank ones included, in chunks that come as soon as there is input."""
    for lines in split_lines(decode(stream, name, encoding), name):
        yield [tidy(line) for line in lines]


def split_lines(chunks: Iterator[str], name: str) -> Iterator[list[str]]:
    """Chunks of lines without their ends. Only LF ends a line, or else CR in a file that has no LF."""
    pending, line_end, count = "", "\n", 0
    for text in chain(chunks, [None]):
        pending += text or ""
        if count == 0 and (text is None or len(pending) > MAX_LINE) and "\n" not in pending:
            line_end = "\r"
        has_returns = "\r" in pending
        *lines, pending = pending.split(line_end)
        # A chunk is far shorter than the limit, so only a line begun in an earlier one can pass it.
        if len(lines[0] if lines else pending) > MAX_LINE:
            raise CorpusError(
                f"{name}, line {count + 1:,} is longer than {MAX_LINE:,} characters. "
                "Save the text with one sentence or paragraph a line."
            )
        if text is None and pending:
            lines.append(pending)
        if lines:
            count += len(lines)
            yield [line.removesuffix("\r") for line in lines] if has_returns else lines
