"""JSON Lines: one object a line, flat or with a `translation` object."""

import json
from collections.abc import Iterator, Sequence

from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import records
from bt_hf.errors import CorpusError


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    return records.read(_objects(file), languages, file.source, str(file))


def _objects(file: File) -> Iterator[records.Record]:
    # Numbers stay as they were written: a text of 1.50 is not 1.5.
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
    for number, line in enumerate(file.lines(), 1):
        if not line.strip():
            continue
        try:
            value = decoder.decode(line.lstrip("\ufeff"))  # files joined by `cat` keep their marks
        except json.JSONDecodeError as error:
            raise _not_an_object(file, number, line, f"{error.msg} at column {error.colno}") from error
        except RecursionError:
            raise _not_an_object(file, number, line, "nested too deeply") from None
        if not isinstance(value, dict):
            raise _not_an_object(file, number, line, "another kind of value")
        yield value


def _not_an_object(file: File, number: int, line: str, problem: str) -> CorpusError:
    if line.lstrip().startswith("["):
        problem, remedy = "an array starts here", "Convert it with `jq -c '.[]'`."
    else:
        remedy = "Write one whole object a line, with no comments, code fences or trailing commas."
    return CorpusError(f"{file}, line {number:,} is not a JSON object ({problem}): {line[:60]!r}. {remedy}")
