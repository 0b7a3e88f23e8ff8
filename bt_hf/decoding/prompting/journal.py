"""A server's replies, written down as they come, so that a kill loses only those in flight."""

import json
from contextlib import suppress
from pathlib import Path

from bt_hf.decoding.prompting.prompts import Reply


class Journal:
    """The replies to one list of requests, by their place in it. Without a file, they are only remembered."""

    def __init__(self, file: Path | None) -> None:
        self.replies: dict[int, Reply] = {}
        self._file = file
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)
        if file and file.exists():
            for line in file.read_bytes().splitlines():
                with suppress(ValueError):  # a line that the kill tore
                    row, *reply = json.loads(line)
                    self.replies[row] = Reply(*reply)

    def add(self, row: int, reply: Reply) -> None:
        self.replies[row] = reply
        if self._file:
            with self._file.open("a", encoding="ascii") as stream:
                stream.write("\n" + json.dumps([row, *reply]))  # the break comes first, to end a torn line
