"""From bytes to text."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from bt_hf.errors import CorpusError

CHUNK = 1 << 16  # bytes

_BYTE_ORDER_MARKS = {  # UTF-32's first, since one of them starts like UTF-16's
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_SAVE_AS_TEXT = "Save or export its text as a .txt file, with one sentence or paragraph a line."
_NOT_TEXT = {
    rb"%PDF-\d": f"a PDF document. {_SAVE_AS_TEXT}",
    rb"\{\\rtf1": f"an RTF document. {_SAVE_AS_TEXT}",
    rb"\xd0\xcf\x11\xe0": "an old Word or Excel document. Save it as text or xlsx.",
    rb"PK\x03\x04": "a zip archive or an Office document. Name it .zip or .xlsx if it is one, or save it as text.",
    rb"\x1f\x8b\x08": "compressed with gzip. Unpack it, or end its name in .gz.",
    rb"BZh\d1AY&SY": "compressed with bzip2. Unpack it, or end its name in .bz2.",
    rb"\xfd7zXZ\x00": "compressed with xz. Unpack it, or end its name in .xz.",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it, or end its name in .zst.",
    rb"7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar(?:  )?\x00": "an archive. Unpack it.",
    rb"PAR1\x15": "a Parquet file. End its name in .parquet.",
    rb"SQLite format 3\x00": "a database, as Trados's memories are. Export it as TMX or TSV.",
    rb"\xde\x12\x04\x95": "a compiled gettext catalogue. Give its PO file, or make one with `msgunfmt`.",
    rb"ARROW1\x00|\xff{4}..\x00\x00": "an Arrow or Feather file. Save the table as Parquet.",
    rb"\x80[\x02-\x05]|\x93NUMPY": "a Python pickle or a NumPy array. Save its text as TSV or Parquet.",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*": "an image.",
    rb"ID3[\x02-\x04]|OggS\x00|(?s:RIFF.{4}WAVE|\x00{3}.ftyp)": "a sound or video file.",
}


def decode(stream: BinaryIO, name: str, encoding: str) -> Iterator[str]:
    """Chunks of text, which come as soon as there is input. A byte-order mark outranks `encoding`."""
    read_available = getattr(stream, "read1", stream.read)
    start = b""
    while len(start) < len(codecs.BOM_UTF32) and b"\n" not in start and (data := read_available(CHUNK)):
        start += data
    require_text(start, name)
    encoding = marked_encoding(start) or encoding
    decoder, lines = codecs.getincrementaldecoder(encoding)(), 0
    for data in chain([start.removeprefix(codecs.BOM_UTF8)], iter(lambda: read_available(CHUNK), b""), [None]):
        try:
            text = decoder.decode(data or b"", final=data is None)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                lines += error.object[: error.start].decode(encoding, "replace").count("\n")
            raise _not_decodable(name, lines + 1, encoding) from error
        if not lines and text.count("\0") > max(2, len(text) // 20):  # UTF-16 can pass for UTF-8
            raise _not_decodable(name, 1, encoding)
        lines += text.count("\n")
        yield text


def marked_encoding(start: bytes) -> str | None:
    return next((encoding for mark, encoding in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)


def require_text(start: bytes, name: str) -> None:
    for signature, description in _NOT_TEXT.items():
        if re.match(signature, start):
            raise CorpusError(f"{name} is not text, but {description}")


def _not_decodable(name: str, line: int, encoding: str) -> CorpusError:
    return CorpusError(
        f"{name}, line {line:,} is not {encoding} text. Save the file as UTF-8, or set `encoding` "
        "to what it is, such as cp1252 or utf-16."
    )
