"""JSON objects, flat or with a `translation` object: one a line, or all in one array."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from bt_hf.corpus.encodings import CHUNK
from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import records
from bt_hf.errors import CorpusError

_MAX_OBJECT = 16_000_000  # characters
_START = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[(?:\n\s*"|"[^"\n]*", ?")')
_STRING = re.compile(r'\s*"(?:[^"\\]|\\.)*+"\s*')
_ESCAPE = re.compile(r'\\(?:u[0-9A-Fa-f]{4}|")')
_GAP = re.compile(r"[\s\ufeff]*")  # files joined by `cat` keep their marks
_GAP_IN_ARRAY = re.compile(r"\s*,?\s*")
# Numbers stay as they were written: a text of 1.50 is not 1.5.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def is_json(lines: Sequence[str]) -> bool:
    if _START.match("\n".join(line[:200] for line in lines)):
        return True
    # Only their escapes tell strings from lines of quoted speech.
    return all(_STRING.fullmatch(line) for line in lines if line.strip()) and any(map(_ESCAPE.search, lines))


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    return parse(file.text(), file, languages)


def parse(chunks: Iterator[str], file: File, languages: Sequence[str]) -> Iterator[Row]:
    return records.read(_objects(_Scanner(chunks, file)), languages, file.source, str(file))


def _objects(scanner: _Scanner) -> Iterator[records.Record]:
    while start := scanner.skip(_GAP):
        if start != "[":
            yield scanner.record()
            continue
        scanner.position += 1
        while scanner.skip(_GAP_IN_ARRAY) != "]":
            yield scanner.record()
        scanner.position += 1


class _Scanner:
    """Takes one JSON value at a time from a stream of text, so that an array need not fit in memory."""

    def __init__(self, chunks: Iterator[str], file: File) -> None:
        self._chunks, self._file = chunks, file
        self._text, self.position, self._lines_passed = "", 0, 0

    def skip(self, gap: re.Pattern[str]) -> str:
        """Move to the next character after a gap, and return it, or nothing at the end."""
        while True:
            self.position = match.end() if (match := gap.match(self._text, self.position)) else self.position
            if self.position < len(self._text) or not self._read_more():
                return self._text[self.position : self.position + 1]

    def record(self) -> records.Record:
        if self._text.startswith('"', self.position):
            return {"text": self.value()}
        if not self._text.startswith("{", self.position):
            raise self._error("another kind of value" if self.position < len(self._text) else "the array never ends")
        return self.value()

    def value(self) -> Any:
        while True:
            try:
                value, self.position = _DECODER.raw_decode(self._text, self.position)
                return value
            except json.JSONDecodeError as error:
                if len(self._text) - self.position > _MAX_OBJECT:
                    raise self._error(f"{error.msg}, or it is longer than {_MAX_OBJECT:,} characters") from error
                if not self._read_more():
                    raise self._error(error.msg) from error
            except RecursionError:
                raise self._error("nested too deeply") from None

    def _read_more(self) -> bool:
        """At least double what is unread, so that a long value is parsed only a few times."""
        self._lines_passed += self._text.count("\n", 0, self.position)
        pieces, size = [self._text[self.position :]], 0
        for chunk in self._chunks:
            pieces.append(chunk)
            size += len(chunk)
            if size >= max(CHUNK, len(pieces[0])):
                break
        self._text, self.position = "".join(pieces), 0
        return size > 0

    def _error(self, problem: str) -> CorpusError:
        line = self._lines_passed + self._text.count("\n", 0, self.position) + 1
        start = self._text[self.position : self.position + 60].partition("\n")[0]
        return CorpusError(
            f"{self._file}, line {line:,} is not a JSON object ({problem}): {start!r}. Write one object a line, "
            "or one array of objects, with no comments, code fences or trailing commas."
        )
