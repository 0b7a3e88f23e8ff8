"""A file whose ending tells nothing. It holds a text a line, unless its first lines show otherwise."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise

from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import delimited, jsonl
from bt_hf.corpus.formats.layouts import refuse_documents, refuse_wrapped

_NUMBER = re.compile(r" *(\d{1,9})(?:[.):]?\t|[.):|]? +(?=\D)|\|)")
_MIN_NUMBERED_LINES = 3


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    lines = file.lines()
    sample = list(islice(lines, delimited.SAMPLE_LINES))
    lines = chain(sample, lines)
    is_guessed = not file.source.format  # `format: text` vouches for the lines as they are
    if is_guessed:
        if jsonl.is_json(sample):
            return jsonl.parse((f"{line}\n" for line in lines), file, languages)
        refuse_documents(sample, str(file))
    filled = [line for line in sample if line.strip()]
    numbers_columns = any(isinstance(column, int) for column in file.source.columns.values())
    if len(languages) > 1 or numbers_columns or (is_guessed and _is_table(filled)):
        return delimited.parse(lines, file, languages)
    if is_guessed and _is_numbered(filled):
        return zip(_without_numbers(lines))
    if is_guessed:
        refuse_wrapped(sample, str(file))
    return zip(lines)


def _is_table(lines: Sequence[str]) -> bool:
    tabs = {line.strip().count("\t") for line in lines}
    return len(lines) > 1 and len(tabs) == 1 and tabs != {0} and not _is_numbered(lines)


def _is_numbered(lines: Sequence[str]) -> bool:
    numbers = [number for line in lines if (number := _NUMBER.match(line))]
    if len(numbers) < max(len(lines), _MIN_NUMBERED_LINES) or any("\t" in n.string[n.end() :].strip() for n in numbers):
        return False
    counts_up = all(int(second[1]) == int(first[1]) + 1 for first, second in pairwise(numbers))
    # In "1 file was copied", "2 files were copied", the numbers are part of the text.
    texts = {number.string[number.end() :] for number in numbers}
    return counts_up and len(texts) > len(lines) / 2 and sum(text[:1].islower() for text in texts) < len(texts) / 2


def _without_numbers(lines: Iterator[str]) -> Iterator[str]:
    """A number that does not count on, or start again, is text: "14. August", once the numbering has ended."""
    last = -1
    for line in lines:
        number = _NUMBER.match(line)
        if number and (int(number[1]) > last or int(number[1]) == 1 or "\t" in number[0]):
            line, last = line[number.end() :], int(number[1])
        yield line
