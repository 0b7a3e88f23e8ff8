"""WMT's SGML, which is not XML: `&` and `<` often stand bare in its text."""

import re
from collections.abc import Iterator, Sequence

from bt_hf.corpus.files import File, OneLanguageError, Row
from bt_hf.corpus.lines import MAX_LINE
from bt_hf.errors import CorpusError

_SEGMENT_TAG = re.compile(r"<(/?)seg\b[^<>]*>", re.IGNORECASE)


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    if len(languages) > 1:
        raise OneLanguageError(f"{file} holds one language. Give the prefix that it shares with its translation.")
    return zip(_segments(file))


def _segments(file: File) -> Iterator[str]:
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
                yield " ".join(pieces)
                pieces = None
        if size > MAX_LINE:
            break
    if pieces is not None:
        raise _unbalanced(file, opened_at)
    if not opened_at:
        raise CorpusError(f"{file} has no <seg> elements. If it is plain text, set `format: text`.")


def _unbalanced(file: File, line: int) -> CorpusError:
    return CorpusError(f"{file}, line {line:,}: <seg> and </seg> do not pair up. Add the missing tag.")
