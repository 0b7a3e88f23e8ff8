"""A file whose ending tells nothing. It holds a text a line, unless its first lines show otherwise."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from operator import itemgetter

from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import delimited, jsonl
from bt_hf.corpus.formats.layouts import refuse_documents, refuse_wrapped
from bt_hf.errors import CorpusError

_NUMBER = re.compile(
    r""" [ ]* [(\[（]? (\d{1,9}) (?:
        [.):\]]?\t
        | [ ][-–][ ]+
        | [.):|\]][ ]+ (?!\d+\.[ ])  # "1. 5. 2020" is a date
        | [ ]+ (?=\D)
        | [|;,.)\]、．）] (?=\D)
    )""",
    re.VERBOSE,
)
_MIN_NUMBERED_LINES = 3
_MOST = 0.7  # of the lines. The rest may be titles.


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    lines = file.lines()
    sample = list(islice(lines, delimited.SAMPLE_LINES))
    lines = chain(sample, lines)
    has_columns = len(languages) > 1 or any(isinstance(column, int) for column in file.source.columns.values())
    if file.source.format:  # `format: text` vouches for the lines as they are
        return delimited.parse(lines, file, languages) if has_columns else zip(lines)
    if jsonl.is_json(sample):
        return jsonl.parse((f"{line}\n" for line in lines), file, languages)
    refuse_documents(sample, str(file))
    filled = [line for line in sample if line.strip()]
    numbers = _line_numbers(filled)
    if has_columns or _is_table(filled, is_numbered=bool(numbers)):
        return delimited.parse(lines, file, languages)
    if numbers and numbers[0][0].endswith((",", ";")):
        raise CorpusError(f"{file} is a table, whose first column numbers its rows. Set `format: csv`.")
    if numbers:
        return zip(_without_numbers(lines))
    refuse_wrapped(sample, str(file))
    return zip(lines)


def _is_table(lines: list[str], is_numbered: bool) -> bool:
    """One tab after a line's number makes no table, in which a stray tab would be an error."""
    tabs, count = max(Counter(line.strip().count("\t") for line in lines).items(), key=itemgetter(1), default=(0, 0))
    if is_numbered and tabs == 1:
        return delimited.is_spreadsheet_tsv(lines)
    return tabs > 0 and count > max(1, _MOST * len(lines))


def _line_numbers(lines: Sequence[str]) -> list[re.Match[str]]:
    """The numbers that the lines start with, if they count the lines."""
    numbers = [number for line in lines if (number := _NUMBER.match(line))]
    if len(numbers) < max(_MOST * len(lines), _MIN_NUMBERED_LINES):
        return []
    steps = [int(second[1]) - int(first[1]) for first, second in pairwise(numbers)]
    # In "1 file was copied", "2 files were copied", the numbers are part of the text.
    texts = {number.string[number.end() :] for number in numbers}
    stand_alone = len(texts) > len(lines) / 2 and sum(text[:1].islower() for text in texts) < len(texts) / 2
    return numbers if steps.count(1) >= _MOST * len(steps) and stand_alone else []


def _without_numbers(lines: Iterator[str]) -> Iterator[str]:
    """A number that does not count on, or start again, is text: "14. August", once the numbering has ended."""
    last = -1
    for line in lines:
        number = _NUMBER.match(line)
        if number and (int(number[1]) > last or int(number[1]) == 1 or "\t" in number[0]):
            line, last = line[number.end() :], int(number[1])
        yield line
