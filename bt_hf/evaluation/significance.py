"""Confidence intervals and the paired bootstrap, with the draws and results of `sacrebleu --paired-bs`."""

from collections.abc import Iterator, Sequence

import numpy as np
from sacrebleu.significance import estimate_ci

RESAMPLES = 1000
_SEED = 12345  # sacreBLEU's


def resampled_totals(statistics: Sequence[Sequence[float]], count: int) -> Iterator[np.ndarray]:
    """The sum of the lines' statistics in each draw. Every system on one set gets the same draws, which pairs them."""
    rng = np.random.default_rng(_SEED)
    table, rows = np.array(statistics, dtype=np.float64), len(statistics)
    return (np.bincount(rng.choice(rows, rows), minlength=rows) @ table for _ in range(count))


def over_seeds(resamples: Sequence[np.ndarray]) -> np.ndarray:
    """The mean of the seeds, with the seeds drawn anew for each resample too (Sellam et al. 2022)."""
    by_seed = np.array(resamples)
    drawn = np.random.default_rng(_SEED).integers(len(by_seed), size=(len(by_seed), len(by_seed[0])))
    return np.take_along_axis(by_seed, drawn, axis=0).mean(axis=0)


def interval(resamples: np.ndarray) -> float:
    """Half the width of the 95% confidence interval."""
    return float(estimate_ci(resamples)[1])


def p_value(gap: float, resamples: np.ndarray, baseline_resamples: np.ndarray) -> float:
    """How likely so large a gap is by chance. For identical systems that is 1, where sacreBLEU says 0.001."""
    if gap == 0:
        return 1.0
    gaps = np.abs(resamples - baseline_resamples)
    return float((np.count_nonzero(gaps - gaps.mean() > abs(gap)) + 1) / (len(gaps) + 1))
