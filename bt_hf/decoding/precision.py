"""Checking on the user's text that a fast precision is still the same model."""

import logging
import math
from contextlib import closing

import numpy as np

from bt_hf.decoding.decoder import GREEDY, Precision
from bt_hf.decoding.engines import Engines
from bt_hf.decoding.seq2seq import Seq2SeqTranslator
from bt_hf.errors import RunError

log = logging.getLogger(__name__)

CHECKED_SENTENCES = 16
# The mean change in a token's log-probability. On medical text int8 moves t5-small by 0.04 and flan-t5-small by 0.15,
# and both translate as well as before.
_TOLERANCE = 0.2


def checked_precision(engines: Engines, sentences: list[str]) -> Precision:
    """int8 on a CPU and half precision on a GPU, or float32 if that gives NaN or strays too far."""
    fast = engines.fast_precision
    if fast == "float32" or len(sentences) < CHECKED_SENTENCES:  # so few are translated sooner than checked
        return "float32"
    tokenizer = engines.model.tokenizer
    encoded = [ids[: tokenizer.max_tokens] for ids in tokenizer.encode_sources(sentences[:CHECKED_SENTENCES])]
    sources = [tokenizer.frame(ids) for ids in encoded]
    try:
        with closing(Seq2SeqTranslator(engines, fast)) as translator:
            targets = [hypothesis.ids for hypothesis in translator.decode(encoded, GREEDY)]
            found = np.concatenate(translator.decoder.score(sources, targets))
    except RunError as error:  # older hardware lacks the type, and NaN can derail the search
        log.info("Decoding in float32, since %s does not work here. %s", fast, error)
        return "float32"
    with closing(engines.open()) as exact:
        drift = float(np.abs(found - np.concatenate(exact.score(sources, targets))).mean())
    log.debug("%s moves log-probabilities by %.3f", fast, drift)
    if drift < _TOLERANCE:
        return fast
    harm = "gives NaN" if math.isnan(drift) else f"moves log-probabilities by {drift:.2f} on average"
    log.info("Decoding in float32: with %s, %s %s.", engines.model.name, fast, harm)
    return "float32"
