"""Files of one language each, whose lines or segments go together by position."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import sgml
from bt_hf.corpus.locating import Part
from bt_hf.errors import CorpusError

FORMATS = ("text", "sgml")


def read(part: Part, languages: Sequence[str]) -> Iterator[Row]:
    if len(part) < len(languages):
        raise CorpusError(f"{part[0]} holds one language. Give the prefix that it shares with its translation.")
    sides = [_texts(file) for file in part]
    for count, row in enumerate(zip_longest(*sides)):
        if None in row:
            _require_only_blanks_left(part, count, row, sides)
            return
        yield row


def require_equal_length(part: Part, languages: Sequence[str]) -> None:
    for _ in read(part, languages):
        pass


def _texts(file: File) -> Iterator[str]:
    return sgml.segments(file) if file.format == "sgml" else file.lines()


def _require_only_blanks_left(part: Part, count: int, row: Sequence[str | None], sides: list[Iterator[str]]) -> None:
    """Editors leave blank lines at the end of a file, and those misalign nothing."""
    lengths, has_text = [count] * len(part), False
    for side, text in enumerate(row):
        for extra in chain([text], sides[side]) if text is not None else ():
            lengths[side] += 1
            has_text = has_text or bool(extra.strip())
    if has_text:
        unit = "segments" if part[0].format == "sgml" else "lines"
        raise CorpusError(
            f"{part[0]} has {lengths[0]:,} {unit} but {part[1]} has {lengths[1]:,}. Parallel files must "
            "match one for one: find where they part, since every pair after that is wrong."
        )
