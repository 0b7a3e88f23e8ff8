"""Scoring systems on one set, and testing them against baselines."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from bt_hf.evaluation.metrics import SacreMetric
from bt_hf.evaluation.scores import BLEU, CHRF, FEWEST_TESTED_LINES, Score, Scores
from bt_hf.evaluation.significance import RESAMPLES, interval, over_seeds, p_value, resampled_totals

References = Sequence[Sequence[str | None]]  # each reference's lines, with None where it has none
Measurement = dict[str, Any]  # of one translation: its `score`, `signature` and `resamples`


def points(translations: list[str], references: References, language: str, metrics: Sequence[str]) -> dict[str, float]:
    """The scores alone, by metric."""
    return {metric: _measured(metric, translations, references, language, 0)["score"] for metric in metrics}


def compare(
    systems: Mapping[str, list[str]],
    references: References,
    language: str,
    baselines: Sequence[str],
    metrics: Sequence[str] = (BLEU, CHRF),
) -> dict[str, Scores]:
    """Each system is tested against those of the baselines that come before it."""
    by_seed = {name: [lines] for name, lines in systems.items()}
    return compare_over_seeds(by_seed, references, language, baselines, metrics)


def compare_over_seeds(
    systems: Mapping[str, list[list[str]]],
    references: References,
    language: str,
    baselines: Sequence[str],
    metrics: Sequence[str] = (BLEU, CHRF),
    comparisons: int = 1,
) -> dict[str, Scores]:
    """Each system has a translation for each seed, and scores their mean.

    The p-values are multiplied by `comparisons`: the more gaps are tested, the likelier one is large by chance.
    """
    by_metric = {}
    for metric in metrics:
        measured = {
            name: [_measured(metric, lines, references, language, RESAMPLES) for lines in by_seed]
            for name, by_seed in systems.items()
        }
        by_metric[metric] = _tested(measured, baselines, len(references[0]), comparisons)
    return {name: Scores({metric: scores[name] for metric, scores in by_metric.items()}) for name in systems}


def compare_means(
    segment_scores: Mapping[str, Sequence[float]], signature: str, baselines: Sequence[str]
) -> dict[str, Score]:
    """The same comparison for a metric that is the mean of its lines' scores, such as COMET."""
    lines = len(next(iter(segment_scores.values())))
    measured = {}
    for name, scores in segment_scores.items():
        totals = resampled_totals([[score] for score in scores], RESAMPLES)
        resamples = np.concatenate(list(totals)) / lines
        measured[name] = [{"score": fmean(scores), "signature": signature, "resamples": resamples}]
    return _tested(measured, baselines, lines)


def _measured(metric: str, lines: list[str], references: References, language: str, resamples: int) -> Measurement:
    by_line = [[text for text in texts if text is not None] for texts in zip(*references, strict=True)]
    return SacreMetric(metric, language).compute(predictions=lines, references=by_line, resamples=resamples)


def _tested(
    measured: Mapping[str, list[Measurement]], baselines: Sequence[str], lines: int, comparisons: int = 1
) -> dict[str, Score]:
    scores = {}
    earlier: dict[str, tuple[float, np.ndarray]] = {}
    for name, by_seed in measured.items():
        mean, signature = fmean(one["score"] for one in by_seed), by_seed[0]["signature"]
        if lines < FEWEST_TESTED_LINES:
            scores[name] = Score(score=mean, interval=None, signature=signature)
            continue
        resamples = over_seeds([one["resamples"] for one in by_seed])
        p_values = {
            other: min(1.0, comparisons * p_value(mean - score, resamples, theirs))
            for other, (score, theirs) in earlier.items()
        }
        scores[name] = Score(score=mean, interval=interval(resamples), signature=signature, p_values=p_values)
        if name in baselines:
            earlier[name] = mean, resamples
    return scores
