"""Choosing how far to go from the starting model towards the trained one. The shorter the way, the less is lost."""

from collections.abc import Callable

from bt_hf.evaluation.scores import DevScore, best_first

WEIGHTS = (1.0, 0.85, 0.7, 0.55, 0.4, 0.25, 0.1)
UNCHECKED_WEIGHT = 0.5


def choose_weight(score_at: Callable[[float], DevScore], start: DevScore, given_up: float) -> float:
    """The smallest weight that gives up at most that share of the best weight's gain on dev."""
    scores: dict[float, DevScore] = {}
    good: list[float] = []
    for weight in WEIGHTS:
        scores[weight] = score_at(weight)
        best = scores[best_first(scores)[0]]
        gain = best.value - start.value
        least = best.value - given_up * max(gain, 0)
        good = [tried for tried, score in scores.items() if score.allowed >= best.allowed and score.value >= least]
        # One poor score can be noise. After two, the smaller weights will not do better.
        if best.allowed and gain > 0 and not set(list(scores)[-2:]) & set(good):
            break
    return min(good)
