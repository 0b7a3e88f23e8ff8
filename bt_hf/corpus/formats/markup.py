"""Streaming XML, one unit at a time. Entities never read files or the network."""

import codecs
from collections.abc import Iterator
from typing import TypeAlias

from lxml import etree

from bt_hf.corpus.files import File
from bt_hf.errors import CorpusError

Element: TypeAlias = etree._Element
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

MAX_UNIT_BYTES = 16 << 20
_CHUNK = 1 << 16


def elements(file: File, *names: str) -> Iterator[Element]:
    """Each element with one of these names, in any namespace. It is freed once the next is asked for."""
    encoding = file.source.encoding
    is_declared = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
    decoder = None if is_declared else codecs.getincrementaldecoder(encoding)()
    parser = etree.XMLPullParser(
        tag=[f"{{*}}{name}" for name in names],
        encoding=None if is_declared else "utf-8",
        resolve_entities="internal",
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        # `collect_ids=False` must not be added here: it makes libxml2 load the external DTD.
    )
    since_last_unit, at_end = 0, False
    with file.open() as stream:
        while not at_end:
            data = stream.read(_CHUNK)
            at_end = not data
            try:
                parser.feed(decoder.decode(data, at_end).encode() if decoder else data)
                if at_end:
                    parser.close()
            except (etree.XMLSyntaxError, UnicodeError) as error:
                raise _malformed(file, getattr(error, "msg", str(error))) from error
            # With a DTD that is not loaded, the parser would skip an unknown entity and carry on.
            for entry in parser.feed_error_log.filter_types(etree.ErrorTypes.WAR_UNDECLARED_ENTITY):
                raise _malformed(file, f"{entry.message}, line {entry.line}")
            since_last_unit += len(data)
            for _, element in parser.read_events():
                yield element
                _free(element)
                since_last_unit = 0
            if since_last_unit > MAX_UNIT_BYTES:
                raise CorpusError(
                    f"{file} runs for over {MAX_UNIT_BYTES >> 20} MiB without a whole <{names[0]}>. "
                    "Export it again without embedded documents, or check its `format`."
                )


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
