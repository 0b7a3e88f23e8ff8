"""One file of a corpus: its format, and its content whatever the compression."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast
from zipfile import ZipFile

from bt_hf.corpus.compression import DECOMPRESSORS, READ_ERRORS, Decompressor, refuse_bomb
from bt_hf.corpus.encodings import decode
from bt_hf.corpus.lines import split_lines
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
_NOT_CORPORA = {
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z", ".rar"), "It is an archive: unpack it, and give the folder."),
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "It is a spreadsheet: save it as xlsx or CSV."),
    **dict.fromkeys(
        (".doc", ".docx", ".odt", ".pages", ".pdf", ".rtf", ".epub", ".ppt", ".pptx", ".odp"),
        "It is a document: save its text as a .txt file, with one sentence or paragraph a line.",
    ),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "It is an HTML page: extract its text, with one paragraph a line."),
    ".arrow": "Save the dataset with `to_parquet`.",
}


class OneLanguageError(CorpusError):
    """A file that was read for two languages holds only one."""


@dataclass(frozen=True)
class File:
    path: Path
    source: Source
    archive: ZipFile | None = None  # the zip archive that holds it, under the name `member`
    member: str = ""
    notes: list[str] = field(default_factory=list, compare=False)  # logged once the whole file has been read

    def __str__(self) -> str:
        return "standard input" if self.source.path == STDIN else str(self.path)

    @property
    def is_pipe(self) -> bool:
        """Whether it can be read only once."""
        return self.source.path == STDIN or not (self.archive or self.path.is_file())

    @property
    def format(self) -> Format:
        if self._ending in _NOT_CORPORA and not self.source.format:
            raise CorpusError(f"{self}: cannot read {self._ending} files. {_NOT_CORPORA[self._ending]}")
        return self.source.format or _FORMATS.get(self._ending, "text")

    @property
    def has_corpus_ending(self) -> bool:
        """Whether it is worth reading if it lies in a folder, among files of any kind."""
        return self._ending in (*_FORMATS, ".txt", ".text", "") or self._ending[1:].isdigit()

    @property
    def holds_lines(self) -> bool:
        """Whether it may be one side of a pair of parallel files."""
        return self._ending not in _NOT_CORPORA and self.format in ("text", "sgml")

    @property
    def _ending(self) -> str:
        return (self.path.with_suffix("") if self._decompressor else self.path).suffix.lower()

    @property
    def _decompressor(self) -> Decompressor | None:
        return DECOMPRESSORS.get(self.path.suffix.lower())

    @contextmanager
    def open(self, decompress: bool = True) -> Iterator[BinaryIO]:
        try:
            with ExitStack() as stack:
                stream = self._open_raw(stack)
                unpack = self._decompressor if decompress else None
                if unpack and not self.is_pipe:
                    refuse_bomb(stream, unpack, str(self))
                yield stack.enter_context(unpack(stream)) if unpack else stream
        except READ_ERRORS as error:
            reason = getattr(error, "strerror", None) or f"it is damaged, cut short or misnamed ({error})"
            raise CorpusError(f"Cannot read {self}: {reason}.") from error

    def _open_raw(self, stack: ExitStack) -> BinaryIO:
        if self.archive:
            return cast(BinaryIO, stack.enter_context(self.archive.open(self.member)))
        return sys.stdin.buffer if self.source.path == STDIN else stack.enter_context(self.path.open("rb"))

    def require_random_access(self) -> None:
        if self.is_pipe or self._decompressor or self.archive:
            raise CorpusError(f"{self}: {self.format} must be an ordinary file, not piped or compressed again.")

    def text(self) -> Iterator[str]:
        with self.open() as stream:
            yield from decode(stream, str(self), self.source.encoding)

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(split_lines(self.text(), str(self)))


Part = tuple[File, ...]  # one file that holds every language, or one file for each
