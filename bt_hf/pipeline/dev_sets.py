"""Evidence for a user who gives no dev set: pairs held out of the bitext, or a round trip of held-out text."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bt_hf.corpus import HeldOut
from bt_hf.corpus.duplicates import row_hashes
from bt_hf.corpus.shards import Shard, Text, rows_at
from bt_hf.decoding.resolving import AnyModel
from bt_hf.errors import CorpusError
from bt_hf.pipeline.evaluator import Evaluator
from bt_hf.pipeline.results import DEV, START
from bt_hf.pipeline.store import Step, Store

log = logging.getLogger(__name__)

_SHARE, _MOST_ROWS, _FEWEST_ROWS = 0.1, 1_000, 10
SMALLEST_TEXT = 95  # whose tenth rounds to the fewest rows
# A start that scores this many times higher on the bitext than on other text has been trained on the bitext.
_MEMORISED_RATIO = 1.25
_RATIO_WITHOUT_BACKWARD = _MEMORISED_RATIO**2


def held_out_size(rows: int) -> int:
    """About how many rows `held_out_of` takes."""
    return int(np.clip(_SHARE * rows, _FEWEST_ROWS, _MOST_ROWS))


def held_out_of(store: Store, name: str, text: Text, languages: Sequence[str]) -> Text:
    """About a tenth of the rows, chosen by their hashes. When the text grows, no row moves from training to here."""
    if len(text) < SMALLEST_TEXT:
        raise CorpusError(
            f"The {len(text)} rows of {name} are too few to hold out a dev set. Give one as `data.dev`, "
            "or set `data.dev: none`."
        )

    def hold_out(_: Path) -> dict[str, Any]:
        columns = (shard.read().select(languages).to_pydict().values() for shard in text.shards)
        hashes = np.concatenate([row_hashes(list(sides)) for sides in columns])
        size = np.clip(np.count_nonzero(hashes < _SHARE * 2.0**64), _FEWEST_ROWS, _MOST_ROWS)
        chosen = pa.concat_tables(rows for rows, _ in rows_at(text, np.argsort(hashes, kind="stable")[:size]))
        return {"text": store.text_of(chosen.select(languages))}

    return store.stage(Step("split", f"Holding dev out of {name}", [text.digest, languages]), hold_out).text


def without(store: Store, pairs: Text, dev: Text) -> Text:
    """The pairs that share no side with dev."""
    overlaps = HeldOut([dev.table]).overlaps

    def keep_others(shard: Shard) -> pa.Table:
        rows = shard.read()
        return rows.filter(~overlaps(rows))

    rest = store.map(Step("split", "Removing dev from the training pairs", ["rest", dev.digest]), pairs, keep_others)
    if not len(rest):
        raise CorpusError("Every training pair shares a side with the dev set. Give another as `data.dev`.")
    return rest


def round_trip(targets: Text, name: str, backward: AnyModel, evaluator: Evaluator) -> Text:
    """A dev set whose references are real text, and whose sources the backward model made of them."""
    sources = evaluator.reversed().translate(backward, START, targets, name)
    rows = pa.table({evaluator.source: sources, evaluator.target: targets.table[evaluator.target]})
    step = Step("split", "Pairing the round trip", [targets.digest, sources, evaluator.source], name)
    return evaluator.store.stage(step, lambda _: {"text": evaluator.store.text_of(rows)}).text


def is_memorised(dev: Text, unseen: Text, forward: AnyModel, backward: AnyModel | None, evaluator: Evaluator) -> bool:
    """Whether the start does far better on the pairs held out of the bitext than on a round trip of `unseen` text.

    A weak backward model lowers a round trip too, so the start must also do far better on dev's own round trip. Where
    `unseen` was made elsewhere and there is no backward model to try that with, the lead must be larger.
    """
    unseen_bleu = evaluator.bleu(forward, START, unseen, "round trip")
    dev_bleu = evaluator.bleu(forward, START, dev, DEV)
    if dev_bleu <= (_MEMORISED_RATIO if backward else _RATIO_WITHOUT_BACKWARD) * unseen_bleu:
        return False
    if backward:
        own_trip = round_trip(dev, DEV, backward, evaluator)
        if evaluator.bleu(forward, START, own_trip, "round trip of dev") <= _MEMORISED_RATIO * unseen_bleu:
            return False
    log.info(
        "The starting model scores %.1f BLEU on pairs held out of the bitext, but %.1f on a round trip of other text. "
        "It seems to have been trained on the bitext, so those pairs cannot choose the model.",
        dev_bleu,
        unseen_bleu,
    )
    return True
