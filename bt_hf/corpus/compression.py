"""The compressions that a corpus may come in, and the limit on how much they may unpack to."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from typing import Any, BinaryIO
from zipfile import BadZipFile

import pyarrow as pa

from bt_hf.errors import CorpusError

Decompressor = Callable[[BinaryIO], Any]

DECOMPRESSORS: dict[str, Decompressor] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    # Arrow notices a file that was cut short, which the zstandard package does not.
    ".zst": lambda stream: pa.input_stream(stream, compression="zstd"),
}
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, BadZipFile, NotImplementedError)

_MAX_RATIO = 500  # real text packs 3 to 10 times
_PROBED_BYTES = 1 << 16


def require_plausible_size(packed: int, unpacked: int, name: str) -> None:
    if unpacked > _MAX_RATIO * max(packed, _PROBED_BYTES):
        raise CorpusError(
            f"{name} unpacks to over {_MAX_RATIO} times its size, which no real text does. "
            "If it is what you meant, save it uncompressed."
        )


def refuse_bomb(stream: BinaryIO, decompressor: Decompressor, name: str) -> None:
    """Unpack the start of a file and rewind, which is far quicker than meeting the limit line by line."""
    start, unpacked = stream.read(_PROBED_BYTES), 0
    stream.seek(0)
    with suppress(*READ_ERRORS), decompressor(BytesIO(start)) as probe:  # the start is a file cut short
        while chunk := probe.read(1 << 20):
            unpacked += len(chunk)
            require_plausible_size(len(start), unpacked, name)
