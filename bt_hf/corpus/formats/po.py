"""gettext catalogues. Fuzzy and obsolete translations are left out, as gettext leaves them out."""

from collections.abc import Iterator, Sequence

import polib

from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import units
from bt_hf.errors import CorpusError

_MAX_CHARACTERS = 64_000_000  # polib holds the whole catalogue in memory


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
    lines, size = [], 0
    for line in file.lines():
        size += len(line) + 1
        if size > _MAX_CHARACTERS:
            raise CorpusError(f"{file} is longer than {_MAX_CHARACTERS:,} characters. Split it up.")
        lines.append(" ".join(line.splitlines()))  # polib would end a line at U+0085 or U+2028
    try:
        # The last newline keeps polib from taking the text for the name of a file.
        return polib.pofile("\n".join([*lines, "", ""]), encoding="utf-8")
    except (OSError, ValueError) as error:
        raise CorpusError(f"{file} is not a valid PO file: {error}. Check it with `msgfmt -c`.") from error
