"""What the page opens with: the verdict, and the gains behind it."""

import re
from dataclasses import dataclass

from bt_hf.pipeline.results import DEV, GENERAL_DEV, START, DirectionRecord, Results
from bt_hf.pipeline.verdict import verdict


@dataclass(frozen=True)
class Gain:
    set_name: str
    system: str
    baseline: str
    bleu: float
    p_value: float


@dataclass(frozen=True)
class Outcome:
    headline: str
    details: str
    gains: list[Gain]


def outcome(results: Results, max_general_drop: float) -> Outcome:
    """The verdict is worded again, since the stored one has the test sets' private names."""
    forward = results.forward
    headline, details = re.split(r"[:.] ", verdict(forward, results.backward, max_general_drop), maxsplit=1)
    system = contender(forward)
    gains = [
        Gain(name, system, baseline, scores[system].bleu.score - scores[baseline].bleu.score, p_value)
        for name, scores in ((name, forward.scores[name]) for name in telling_sets(forward))
        for baseline, p_value in scores[system].bleu.p_values.items()
    ]
    return Outcome(headline, details[0].upper() + details[1:], gains)


def contender(direction: DirectionRecord) -> str:
    """The kept system or, if that is the start, its best rival on dev."""
    if direction.chosen != START:
        return direction.chosen
    dev = direction.scores[DEV]
    return max((system for system in dev if system != START), key=lambda system: dev[system].rank)


def telling_sets(direction: DirectionRecord) -> list[str]:
    """The test sets or, for want of any, the dev sets."""
    return [name for name in direction.scores if name not in (DEV, GENERAL_DEV)] or list(direction.scores)
