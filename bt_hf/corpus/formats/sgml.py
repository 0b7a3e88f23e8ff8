"""WMT's SGML, which is not XML: `&` and `<` often stand bare in its text."""

import html
import re
from collections.abc import Iterator

from bt_hf.corpus.files import File
from bt_hf.corpus.lines import MAX_LINE
from bt_hf.errors import CorpusError

_SEGMENT_TAG = re.compile(r"<(/?)seg\b[^<>]*>", re.IGNORECASE)
# Without the semicolon, `html.unescape` would turn "R&regional" into "R®ional".
_ENTITY = re.compile(r"&#?\w{1,10};")


def segments(file: File) -> Iterator[str]:
    pieces: list[str] | None = None  # of the segment that is open
    size = opened_at = 0
    for number, line in enumerate(file.lines(), 1):
        _, *rest = parts = _SEGMENT_TAG.split(line)
        if pieces is not None:
            pieces.append(parts[0])
            size += len(line) + 1
        for closes, text in zip(rest[::2], rest[1::2], strict=True):
            if bool(closes) != (pieces is not None):
                raise _unbalanced(file, number)
            if pieces is None:
                pieces, size, opened_at = [text], 0, number
            else:
                yield _ENTITY.sub(lambda entity: html.unescape(entity[0]), " ".join(pieces))
                pieces = None
        if size > MAX_LINE:
            break
    if pieces is not None:
        raise _unbalanced(file, opened_at)
    if not opened_at:
        raise CorpusError(f"{file} has no <seg> elements. If it is plain text, set `format: text`.")


def _unbalanced(file: File, line: int) -> CorpusError:
    return CorpusError(f"{file}, line {line:,}: <seg> and </seg> do not pair up. Add the missing tag.")
