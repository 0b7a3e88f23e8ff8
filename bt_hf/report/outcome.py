"""What the page opens with: the verdict, and the gains behind it."""

import re
from dataclasses import dataclass

from bt_hf.pipeline.results import Results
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
    system = forward.contender
    gains = [
        Gain(name, system, baseline, scores[system].bleu.score - scores[baseline].bleu.score, p_value)
        for name, scores in ((name, forward.scores[name]) for name in forward.telling_sets)
        for baseline, p_value in scores[system].bleu.p_values.items()
    ]
    return Outcome(headline, details[0].upper() + details[1:], gains)
