"""One file of a corpus: its format, and its content whatever the compression."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from bt_hf.corpus.compression import DECOMPRESSORS, READ_ERRORS, Decompressor, refuse_bomb
from bt_hf.corpus.lines import decode_lines
from bt_hf.errors import CorpusError
from bt_hf.recipe.sources import Format, Source

STDIN = "-"
Row = Sequence[str]  # one text for each language asked for

_FORMATS: dict[str, Format] = {
    **dict.fromkeys((".sgm", ".sgml"), "sgml"),
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"), "xliff"),
    **dict.fromkeys((".po", ".pot"), "po"),
    ".csv": "csv",
    ".parquet": "parquet",
    ".tmx": "tmx",
    ".xml": "xml",
}
_NOT_CORPORA = {".zip", ".tar", ".tgz", ".7z", ".xls", ".ods", ".doc", ".docx", ".pdf", ".rtf", ".arrow"}


@dataclass(frozen=True)
class File:
    path: Path
    source: Source

    def __str__(self) -> str:
        return "standard input" if self.source.path == STDIN else str(self.path)

    @property
    def is_pipe(self) -> bool:
        """Whether it can be read only once."""
        return self.source.path == STDIN or not self.path.is_file()

    @property
    def format(self) -> Format:
        name = self.path.with_suffix("") if self._decompressor else self.path
        suffix = name.suffix.lower()
        if suffix in _NOT_CORPORA and not self.source.format:
            raise CorpusError(f"{self}: cannot read {suffix} files. Unpack it, or save it as text or xlsx.")
        return self.source.format or _FORMATS.get(suffix, "text")

    @property
    def _decompressor(self) -> Decompressor | None:
        return DECOMPRESSORS.get(self.path.suffix.lower())

    @contextmanager
    def open(self, decompress: bool = True) -> Iterator[BinaryIO]:
        try:
            with ExitStack() as stack:
                is_stdin = self.source.path == STDIN
                stream = sys.stdin.buffer if is_stdin else stack.enter_context(self.path.open("rb"))
                unpack = self._decompressor if decompress else None
                if unpack and not self.is_pipe:
                    refuse_bomb(stream, unpack, str(self))
                yield stack.enter_context(unpack(stream)) if unpack else stream
        except READ_ERRORS as error:
            reason = getattr(error, "strerror", None) or f"it is damaged, cut short or misnamed ({error})"
            raise CorpusError(f"Cannot read {self}: {reason}.") from error

    def require_random_access(self) -> None:
        if self.is_pipe or self._decompressor:
            raise CorpusError(f"{self}: {self.format} must be an ordinary file, not piped or compressed again.")

    def lines(self) -> Iterator[str]:
        with self.open() as stream:
            for lines in decode_lines(stream, str(self), self.source.encoding):
                yield from lines
