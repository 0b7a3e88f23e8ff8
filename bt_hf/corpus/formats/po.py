"""gettext catalogues. Fuzzy and obsolete translations are left out, as gettext leaves them out."""

import codecs
import re
from collections.abc import Iterator, Sequence
from io import BytesIO

import polib

from bt_hf.corpus.encodings import decode
from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import units
from bt_hf.corpus.lines import split_lines
from bt_hf.errors import CorpusError

_MAX_BYTES = 64 << 20  # polib holds the whole catalogue in memory
_CHARSET = re.compile(rb'"Content-Type: ?text/plain; ?charset=([\w.:-]+)', re.IGNORECASE)


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    catalogue = _parse(file)
    # The header rarely names the source language, and a template names neither.
    source = catalogue.metadata.get("X-Source-Language", "")
    source = "" if source == "C" else source
    target = catalogue.metadata.get("Language", "").partition("@")[0]
    if not source:
        source = units.other_language(target, file, languages) if target else languages[0]
    target = target or units.other_language(source, file, languages)
    found = (
        ({target: translated} if translated and not entry.fuzzy else {}) | {source: original}
        for entry in catalogue
        if not entry.obsolete
        for original, translated in _forms(entry)
    )
    return units.read(found, file, languages)


def _forms(entry: polib.POEntry) -> list[tuple[str, str]]:
    if not entry.msgid_plural:
        return [(entry.msgid, entry.msgstr)]
    forms = [text for _, text in sorted(entry.msgstr_plural.items())] or [""]
    # With six forms, as in Arabic, the first is for zero, and the fourth for "3 to 10".
    singular, plural = (1, 3) if len(forms) == 6 else (0, min(1, len(forms) - 1))
    return [(entry.msgid, forms[singular]), (entry.msgid_plural, forms[plural])]


def _parse(file: File) -> polib.POFile:
    with file.open() as stream:
        data = stream.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise CorpusError(f"{file} is larger than {_MAX_BYTES >> 20} MiB. Split it up.")
    chunks = split_lines(decode(BytesIO(data), str(file), _encoding(data, file)), str(file))
    lines = [" ".join(line.splitlines()) for chunk in chunks for line in chunk]  # polib would end a line at U+0085
    try:
        # The last newline keeps polib from taking the text for the name of a file.
        return polib.pofile("\n".join([*lines, "", ""]), encoding="utf-8")
    except (OSError, ValueError) as error:
        raise CorpusError(f"{file} is not a valid PO file: {error}. Check it with `msgfmt -c`.") from error


def _encoding(data: bytes, file: File) -> str:
    """The charset that the header declares, unless `encoding` names another. A template says just CHARSET."""
    declared = _CHARSET.search(data)
    if file.source.encoding != "utf-8" or not declared or declared[1] == b"CHARSET":
        return file.source.encoding
    try:
        "a".encode(name := declared[1].decode())
    except LookupError:
        raise CorpusError(f"{file} declares the unknown charset {name}. Correct it, or set `encoding`.") from None
    return "utf-8" if codecs.lookup(name).name == "ascii" else name
