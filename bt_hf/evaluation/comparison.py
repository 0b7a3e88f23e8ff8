"""Scoring systems on one test set, and testing them against baselines."""

from collections.abc import Mapping, Sequence
from typing import Any

from bt_hf.evaluation.metrics import Bleu, Chrf
from bt_hf.evaluation.scores import Score, Scores
from bt_hf.evaluation.significance import RESAMPLES, interval, p_value


def bleu_and_chrf(translations: list[str], references: list[str], language: str) -> tuple[float, float]:
    bleu, chrf = (m.compute(predictions=translations, references=references) for m in (Bleu(language), Chrf()))
    return bleu["score"], chrf["score"]


def compare(
    systems: Mapping[str, list[str]], references: list[str], language: str, baselines: Sequence[str]
) -> dict[str, Scores]:
    """Each system is tested against those of the baselines that come before it."""
    scores: dict[str, dict[str, Score]] = {name: {} for name in systems}
    for key, metric in (("bleu", Bleu(language)), ("chrf", Chrf())):
        results: dict[str, dict[str, Any]] = {}
        for name, translations in systems.items():
            result = metric.compute(predictions=translations, references=references, resamples=RESAMPLES)
            p_values = {
                other: p_value(result["score"] - theirs["score"], result["resamples"], theirs["resamples"])
                for other, theirs in results.items()
                if other in baselines
            }
            scores[name][key] = Score(
                score=result["score"],
                interval=interval(result["resamples"]),
                signature=result["signature"],
                p_values=p_values,
            )
            results[name] = result
    return {name: Scores(**by_metric) for name, by_metric in scores.items()}
