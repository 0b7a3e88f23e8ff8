"""Standard input in chunks: large ones from a file, and a line at a time from someone typing."""

import select
import sys
from collections.abc import Iterator

from bt_hf.api.translating import SORTED_TOGETHER
from bt_hf.corpus import read_lines
from bt_hf.recipe import Source, validate


def waiting_lines(encoding: str) -> Iterator[list[str]]:
    checked = validate(Source, {"path": "-", "encoding": encoding}, "stdin")
    lines: list[str] = []
    for chunk in read_lines(sys.stdin.buffer, "stdin", checked.encoding):
        lines += chunk
        if len(lines) >= SORTED_TOGETHER or not select.select([sys.stdin], [], [], 0)[0]:
            yield lines
            lines = []
    if lines:
        yield lines
