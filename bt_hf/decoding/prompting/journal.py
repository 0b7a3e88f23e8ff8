"""A server's replies, written down as they come, so that a kill loses only those in flight."""

import json
from contextlib import suppress
from pathlib import Path

from bt_hf.decoding.prompting.prompts import Reply


class Journal:
    """The replies to one list of requests, by each request's digest. Without a folder, it keeps nothing.

    Its file is named after the first request, so that a shard reads only its own replies.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._file: Path | None = None
        self._replies: dict[str, Reply] = {}

    def get(self, key: str) -> Reply | None:
        if self._folder and not self._file:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file = self._folder / f"replies-{key}.jsonl"
            self._file.touch()
            for line in self._file.read_bytes().splitlines():
                with suppress(ValueError):  # a line that a kill tore
                    known, text, fault = json.loads(line)
                    self._replies[known] = Reply(text, fault)
        return self._replies.get(key)

    def add(self, key: str, reply: Reply) -> None:
        if self._file:
            with self._file.open("a", encoding="ascii") as stream:
                stream.write("\n" + json.dumps([key, *reply]))  # the break comes first, to end a torn line
