"""Streaming XML, one unit at a time. Entities never read files or the network."""

import codecs
import re
from collections.abc import Iterator, Sequence
from itertools import chain

from lxml import etree

from bt_hf.corpus.encodings import CHUNK, marked_encoding, require_text
from bt_hf.corpus.files import File
from bt_hf.errors import CorpusError

type Element = etree._Element
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

MAX_UNIT_BYTES = 16 << 20
_UNMARKED_UTF16 = {b"<\0": "utf-16-le", b"\0<": "utf-16-be"}
_CONTROLS = bytes(byte for byte in range(0x20) if byte not in b"\t\n\r")
_SPACES = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))
_CONTROL_REFERENCE = re.compile(
    rb"&#(?:(x0{0,4}1F|0{0,4}31)|x0{0,4}(?:[0-8BCEF]|1[0-9A-F]|FFF[EF])|0{0,4}(?:[0-8]|1[124-9]|2[0-9]|30));", re.I
)
_LONGEST_REFERENCE = 12


def elements(file: File, *names: str) -> Iterator[Element]:
    """Each element with one of these names, in any namespace. It is freed once the next is asked for."""
    since_last_unit = 0
    with file.open() as stream:
        start = stream.read(CHUNK)
        require_text(start, str(file))
        chunks: Iterator[bytes] = chain([start], iter(lambda: stream.read(CHUNK), b""))
        if encoding := _undeclared_encoding(start, file):
            chunks = (text.encode() for text in _decoded(chunks, encoding, file))
        parser = _parser(names, "utf-8" if encoding else None)
        for data in chain(_without_controls(chunks), [None]):
            try:
                if data is None:
                    parser.close()
                else:
                    parser.feed(data)
            except etree.XMLSyntaxError as error:
                raise _malformed(file, error.msg) from error
            # With a DTD that is not loaded, the parser would skip an unknown entity and carry on.
            for entry in parser.feed_error_log.filter_types(etree.ErrorTypes.WAR_UNDECLARED_ENTITY):
                raise _malformed(file, f"{entry.message}, line {entry.line}")
            since_last_unit += len(data or b"")
            for _, element in parser.read_events():
                yield element
                _free(element)
                since_last_unit = 0
            if since_last_unit > MAX_UNIT_BYTES:
                raise CorpusError(
                    f"{file} runs for over {MAX_UNIT_BYTES >> 20} MiB without a whole <{names[0]}>. "
                    "Export it again without embedded documents, or check its `format`."
                )


def _parser(names: Sequence[str], encoding: str | None) -> etree.XMLPullParser:
    return etree.XMLPullParser(
        tag=[f"{{*}}{name}" for name in names],
        encoding=encoding,
        resolve_entities="internal",
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        # `collect_ids=False` must not be added here: it makes libxml2 load the external DTD.
    )


def _undeclared_encoding(start: bytes, file: File) -> str | None:
    """None leaves it to the XML declaration. UTF-16 is never left to it, since `_without_controls` reads bytes."""
    if encoding := marked_encoding(start) or _UNMARKED_UTF16.get(start[:2]):
        return encoding
    return None if codecs.lookup(file.source.encoding).name in ("utf-8", "utf-8-sig") else file.source.encoding


def _decoded(chunks: Iterator[bytes], encoding: str, file: File) -> Iterator[str]:
    try:
        yield from codecs.iterdecode(chunks, encoding)
    except UnicodeError as error:
        raise _malformed(file, str(error)) from error


def _without_controls(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Tools export Word's control characters, which XML forbids. Its optional hyphen goes, and others become spaces."""
    held = b""  # what may be the start of a character reference
    for chunk in chunks:
        data = held + chunk
        cut = data.rfind(b"&", -_LONGEST_REFERENCE)
        data, held = (data[:cut], data[cut:]) if cut >= 0 else (data, b"")
        yield _CONTROL_REFERENCE.sub(lambda found: b"" if found[1] else b" ", data).translate(_SPACES, b"\x1f")
    yield held


def _free(element: Element) -> None:
    element.clear(keep_tail=True)
    for node in (element, *element.iterancestors()):
        while node.getparent() is not None and node.getprevious() is not None:
            del node.getparent()[0]


def _malformed(file: File, problem: str) -> CorpusError:
    if "depth" in problem.lower():
        return CorpusError(f"{file} nests its elements over 256 deep, which no corpus does ({problem}).")
    if "entity" in problem.lower() and "ref" not in problem.lower():
        remedy = "Write the characters themselves: entities from other files are never read."
    elif any(word in problem.lower() for word in ("encod", "decod", "utf")):
        remedy = "Save it as UTF-8, or correct its XML declaration, or set `encoding`."
    else:
        remedy = "Export it again, or mend it there. In text, write & as &amp; and < as &lt;."
    return CorpusError(f"{file} is not well-formed XML: {problem}. {remedy}")


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]
