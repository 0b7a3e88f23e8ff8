"""Dropping synthetic pairs that would teach the wrong thing. Whole rows go, so the sides stay aligned."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median

import pyarrow as pa

from bt_hf.corpus import Counts, HeldOut
from bt_hf.corpus.counts import Reason
from bt_hf.corpus.rejects import rejects_writer

# A stretch that comes three times in a row, such as "of the of the of the ".
_REPEATS = re.compile(r"(.{1,60}?)\1{2,}")
_SHORTEST_LOOP = 12  # characters; "www" and "1000" are not loops
_WORD = re.compile(r"\w+")
_COPIED_SHARE = 0.8  # high enough for related languages, which share many words
_LARGEST_RATIO = 2.0
_RATIO_SLACK = 10  # characters, because short sentences vary more


def sound_pairs(
    tables: Iterable[pa.Table], source: str, target: str, held_out: HeldOut, counts: Counts, rejects: Path
) -> Iterator[pa.RecordBatch]:
    """Fresh translations, which have a `finished` column, are judged. Others only lose dev and test text."""
    schema = pa.schema({"row_id": pa.int64(), source: pa.string(), target: pa.string(), "score": pa.float32()})
    ratio = None
    with rejects_writer(rejects, [source, target]) as write_rejects:
        for table in tables:
            sources, targets = table[source].to_pylist(), table[target].to_pylist()
            reasons: list[str | None] = [Reason.HELD_OUT.value if seen else None for seen in held_out.overlaps(table)]
            if "finished" in table.column_names:
                ratio = ratio or usual_ratio(sources, targets)
                rows = zip(reasons, sources, targets, table["finished"].to_pylist(), strict=True)
                reasons = [reason or fault(made, real, whole, ratio) for reason, made, real, whole in rows]
            for row, reason in enumerate(reasons):
                if reason:
                    counts.dropped[reason] = counts.dropped.get(reason, 0) + 1
                    write_rejects([(table["row_id"][row].as_py(), reason, "synthetic", [sources[row], targets[row]])])
            counts.read += len(reasons)
            counts.kept += reasons.count(None)
            kept = table.filter([reason is None for reason in reasons])
            yield from kept.select(schema.names).cast(schema).to_batches()


def usual_ratio(sources: list[str], targets: list[str]) -> float:
    """Source characters for each target character. It is about 3 from English to Chinese, so it is measured."""
    ratios = [len(source) / len(target) for source, target in zip(sources, targets, strict=True) if source]
    return median(ratios) if ratios else 1.0


def fault(source: str, target: str, finished: bool, ratio: float) -> str | None:
    """Why a machine-made source should not be paired with its real target, if there is a reason."""
    if not _WORD.search(source):
        return "empty"
    if _loops(source) and not _loops(target):
        return "looping"
    if not finished:
        return "cut off"
    if _is_copy(source, target):
        return "copied"
    proportion = (len(source) + _RATIO_SLACK) / (ratio * len(target) + _RATIO_SLACK)
    if not 1 / _LARGEST_RATIO <= proportion <= _LARGEST_RATIO:
        return "badly proportioned"
    return None


def _loops(text: str) -> bool:
    words = text.casefold().split()
    neighbours = list(pairwise(words))
    # The search is slow. Unless a word or a pair of words repeats, a loop can only be inside one long word.
    repeats = len(set(neighbours)) < len(neighbours) or any(first == second for first, second in neighbours)
    suspects = [" ".join([*words, ""])] if repeats else [word for word in words if len(word) >= _SHORTEST_LOOP]
    return any(len(match[0]) >= _SHORTEST_LOOP for part in suspects for match in _REPEATS.finditer(part))


def _is_copy(source: str, target: str) -> bool:
    ours, theirs = set(_WORD.findall(source.casefold())), set(_WORD.findall(target.casefold()))
    return len(ours & theirs) >= _COPIED_SHARE * len(ours | theirs)
