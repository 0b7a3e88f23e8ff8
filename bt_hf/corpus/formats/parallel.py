"""Files of one language each, whose lines or segments go together by position."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import add

from bt_hf.corpus.files import Part, Row
from bt_hf.errors import CorpusError

_ROWS_AT_ONCE = 50


def side_by_side(part: Part, sides: Sequence[Iterator[Row]]) -> Iterator[Row]:
    return chain.from_iterable(_chunks(part, sides))


def _chunks(part: Part, sides: Sequence[Iterator[Row]]) -> Iterator[Iterator[Row]]:
    count = 0
    while True:
        first, second = chunks = [list(map(tuple, islice(side, _ROWS_AT_ONCE))) for side in sides]
        yield map(add, first, second, strict=False)
        shared = min(len(first), len(second))
        count += shared
        if shared < _ROWS_AT_ONCE:
            rests = [chain(chunk[shared:], side) for chunk, side in zip(chunks, sides, strict=True)]
            _require_only_blanks_left(part, count, rests)
            return


def _require_only_blanks_left(part: Part, count: int, rests: Sequence[Iterator[Row]]) -> None:
    """Editors leave blank lines at the end of a file, and those misalign nothing."""
    lengths, has_text = [count] * len(part), False
    for side, rest in enumerate(rests):
        for (extra,) in rest:
            lengths[side] += 1
            has_text = has_text or bool(extra.strip())
    if has_text:
        unit = "segments" if part[0].format == "sgml" else "lines"
        raise CorpusError(
            f"{part[0]} has {lengths[0]:,} {unit} but {part[1]} has {lengths[1]:,}. Parallel files must "
            "match one for one: find where they part, since every pair after that is wrong."
        )
