"""Finding the stretches of a bitext in which the two sides do not translate each other."""

import logging
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bt_hf.corpus.agreement import content_scores, length_scores
from bt_hf.corpus.damage import WAY_OUT
from bt_hf.errors import CorpusError

logger = logging.getLogger(__name__)

_CONTEXT = 1000  # rows on either side of a batch
_SHIFTS = (-2, -1, 1, 2)  # a larger one looks like shuffling
_PROOF = 16.0  # the log-odds that a stretch needs. Good corpora stay under 10.
_EDGE_ODDS = 3.0  # a row at the edge goes unless the log-odds are this much in its favour
_MOST_FROM_A_ROW = 3.0  # its words and signs are not independent, and neighbours may be near copies
# Lengths settle the matter where they never fall this far behind the least that translations earn a row.
_DOUBT, _LEAST_GAIN = 10.0, 0.1
_EARLY_VERDICT_ROWS = 20_000


def judged(
    batches: Iterator[pa.RecordBatch], languages: Sequence[str], name: str
) -> Iterator[tuple[pa.RecordBatch, np.ndarray]]:
    """Each batch, and whether each of its rows is in a misaligned stretch. Raises if most rows are.

    The first column holds the rows' line numbers.
    """
    batch = next(batches, None)
    if batch is None:
        return
    before = end = batch[:0]
    rows = count = first_line = 0
    for following in chain(batches, [end]):
        window = pa.concat_batches([before, batch, following[:_CONTEXT]])
        verdicts = misaligned([window[language] for language in languages])[len(before) :][: len(batch)]
        if not count:
            first_line = batch.column(0)[verdicts.argmax()].as_py()
        rows, count = rows + len(batch), count + int(verdicts.sum())
        if count > rows / 2 and (following is end or count >= _EARLY_VERDICT_ROWS):
            raise misaligned_error(name, first_line, count, rows)
        yield batch, verdicts
        before, batch = batch[-_CONTEXT:], following
    if count:
        logger.info("%s: %s rows are misaligned, the first at about line %s.", name, f"{count:,}", f"{first_line:,}")


def misaligned(sides: Sequence[pa.Array]) -> np.ndarray:
    """For each row, whether a shift or chance explains its stretch far better than translation does."""
    verdicts = np.zeros(len(sides[0]), bool)
    rows = np.flatnonzero(np.all([pc.binary_length(side).to_numpy() for side in sides], axis=0))
    if not len(rows):
        return verdicts
    sides = [side.take(rows) for side in sides]
    if _best_run(_LEAST_GAIN - length_scores(sides, [0])[0]) < _DOUBT:
        return verdicts
    lags = [0, *_SHIFTS]
    scores = length_scores(sides, lags) + content_scores(sides, lags)
    aligned, *shifted = scores.clip(-_MOST_FROM_A_ROW, _MOST_FROM_A_ROW) * _are_new(sides)
    found = np.any([_stretches(other - aligned) for other in (0, *shifted)], axis=0)
    # A row with an empty side is inside a stretch if its neighbours are.
    return np.interp(np.arange(len(verdicts)), rows, found) == 1


def _are_new(sides: Sequence[pa.Array]) -> np.ndarray:
    """An odd pair that comes a hundred times is still one piece of evidence."""
    first, second = (side.dictionary_encode().indices.to_numpy().astype(np.int64) for side in sides)
    are_new = np.zeros(len(first), bool)
    are_new[np.unique(first * len(first) + second, return_index=True)[1]] = True
    return are_new


def _best_run(gains: np.ndarray) -> float:
    """The largest sum of consecutive gains."""
    sums = np.concatenate([[0], gains.cumsum()])
    return (sums - np.minimum.accumulate(sums)).max()


def _stretches(gains: np.ndarray) -> np.ndarray:
    """The rows of the stretches that gain most, if each costs `_PROOF`, and the doubtful rows at their edges."""
    if _best_run(gains) <= _PROOF:
        return np.zeros(len(gains), bool)
    # The two directions have each counted the row's gain and paid for its stretch.
    return _leads(gains) + _leads(gains[::-1])[::-1] - gains + _PROOF > -_EDGE_ODDS


def _leads(gains: np.ndarray) -> np.ndarray:
    """Viterbi's search with two states: at each row, how far the best path inside a stretch leads the best outside."""
    lead, leads = -_PROOF, []
    for gain in gains.tolist():
        lead = min(max(lead, -_PROOF), 0) + gain
        leads.append(lead)
    return np.array(leads)


def misaligned_error(name: str, line: int, count: int, rows: int) -> CorpusError:
    return CorpusError(
        f"{name}: the two sides are misaligned from about line {line:,}. In {count:,} of the {rows:,} rows read, "
        "their lengths, numbers and punctuation do not go together. Look there for a line that one side lacks, "
        f"and check that neither was sorted or shuffled alone. {WAY_OUT}"
    )
