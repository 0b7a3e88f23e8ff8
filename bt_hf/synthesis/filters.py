"""Dropping synthetic pairs that would teach the wrong thing. Whole rows go, so the sides stay aligned."""

import re
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import pyarrow as pa

from bt_hf.corpus import HeldOut
from bt_hf.corpus.counts import Reason
from bt_hf.corpus.reading import DROP_REASON, ROW_ID
from bt_hf.corpus.shards import Shard
from bt_hf.corpus.spans import conflict

# A stretch that comes three times in a row, such as "of the of the of the ".
_REPEATS = re.compile(r"(.{1,60}?)\1{2,}")
_SHORTEST_LOOP = 12  # characters; "www" and "1000" are not loops
_WORD = re.compile(r"\w+")
_COPIED_SHARE = 0.8  # high enough for related languages, which share many words
_LARGEST_RATIO = 2.0
_RATIO_SLACK = 10  # characters, because short sentences vary more


@dataclass(frozen=True)
class PairFilter:
    source: str
    target: str
    held_out: HeldOut
    ratio: float | None  # see `usual_ratio`; None where the sources are empty on purpose

    def __call__(self, shard: Shard) -> pa.Table:
        """The pairs with `score` and `drop_reason`. A reason that they come with is their translator's."""
        rows = shard.read()
        given = {name: rows[name] for name in ("score", DROP_REASON) if name in rows.column_names}
        sides = rows.select([self.source, self.target])
        reasons: list[str | None] = [Reason.HELD_OUT.value if seen else None for seen in self.held_out.overlaps(sides)]
        if self.ratio:
            own_faults = given.get(DROP_REASON, pa.nulls(len(rows))).to_pylist()
            pairs = zip(reasons, *sides.to_pydict().values(), own_faults, strict=True)
            reasons = [reason or fault(made, real, own, self.ratio) for reason, made, real, own in pairs]
        return pa.table(
            {
                ROW_ID: rows[ROW_ID],
                self.source: rows[self.source],
                self.target: rows[self.target],
                "score": given.get("score", pa.nulls(len(rows), pa.float32())),
                DROP_REASON: pa.array(reasons, pa.string()),
            }
        )


def usual_ratio(sources: list[str], targets: list[str]) -> float:
    """Source characters for each target character. It is about 3 from English to Chinese, so it is measured."""
    ratios = [len(source) / len(target) for source, target in zip(sources, targets, strict=True) if source and target]
    return median(ratios) if ratios else 1.0


def fault(source: str, target: str, own_fault: str | None, ratio: float) -> str | None:
    """Why a machine-made source should not be paired with its real target, if there is a reason."""
    if _loops(source) and not _loops(target):  # the cause of most output that is cut off
        return "looping"
    if own_fault:
        return own_fault
    if not _WORD.search(source):
        return "empty"
    if _is_copy(source, target):
        return "copied"
    proportion = (len(source) + _RATIO_SLACK) / (ratio * len(target) + _RATIO_SLACK)
    if not 1 / _LARGEST_RATIO <= proportion <= _LARGEST_RATIO:
        return "badly proportioned"
    return conflict(source, target)


def is_sound_replay(source: str, target: str, own_fault: str | None) -> bool:
    """Both sides of a replayed pair are machine-made, and the target is what the model will be taught."""
    return bool(_WORD.search(source) and _WORD.search(target)) and not (own_fault or _loops(source) or _loops(target))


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
