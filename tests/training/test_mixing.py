from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bt_hf.training.mixing import CorpusSize, Mix, Sizes, Stream
from bt_hf.training.mixing import mix_of as mix_of_sizes


def mix_of(streams, batch_tokens=200, seed=1):
    rng, rows = np.random.default_rng(0), streams[-1].rows.stop
    target = rng.integers(3, 40, rows)
    return Mix(streams, np.maximum(1, target + rng.integers(-4, 5, rows)), target, batch_tokens, seed)


@settings(max_examples=25)
@given(st.integers(1, 300), st.integers(1, 3000), st.floats(0.1, 0.9), st.integers(16, 2000), st.booleans())
def test_batches_keep_the_budget_and_the_share(real, synthetic, share, batch_tokens, empty):
    streams = [
        Stream(range(real), share, "real"),
        Stream(range(real, real + synthetic), 1 - share, "empty" if empty else "synthetic"),
    ]
    mix = mix_of(streams, batch_tokens)
    steps = list(mix.steps(2500))
    for step in steps:
        longest = max(mix.source_lengths[step.rows].max(), mix.target_lengths[step.rows].max())
        assert len(step.rows) == 1 or len(step.rows) * longest <= batch_tokens
        assert not empty or set(step.rows >= real) == {step.empty_source}
    assert len(steps) == 2500
    assert np.mean(np.concatenate([step.rows for step in steps]) < real) == pytest.approx(share, abs=0.03)


def test_an_epoch_sees_each_synthetic_pair_once_with_little_padding():
    mix = mix_of([Stream(range(5000), 0.5, "real"), Stream(range(5000, 10000), 0.5, "synthetic")], batch_tokens=1000)
    steps = list(mix.steps(mix.steps_in(1)))
    seen = Counter(row for step in steps for row in step.rows if row >= 5000)
    assert len(seen) == 5000 and sum(seen.values()) < 5100
    assert sum(mix.target_lengths[step.rows].sum() for step in steps) > 0.85 * 1000 * len(steps)


@pytest.mark.parametrize("pairs", range(10, 200, 7))
def test_a_tiny_bitext_fills_its_batches_with_different_pairs(pairs):
    for step in mix_of([Stream(range(pairs), 1.0, "real")], batch_tokens=1000).steps(30):
        assert len(set(step.rows)) == len(step.rows) >= 10


@pytest.mark.parametrize("share", [0, 0.3])
def test_the_last_phase_is_real_pairs_only(share):
    steps = list(mix_of([Stream(range(100), share, "real"), Stream(range(100, 900), 0.7, "synthetic")]).steps(100, 0.2))
    assert len(steps) == 100
    assert max(step.rows.max() for step in steps[80:]) < 100 <= max(step.rows.max() for step in steps[70:80])


def test_shares_follow_size_times_weight():
    corpora = [("real", 3, 100), ("real", 1, 100), ("synthetic", 1, 800), ("replay", 1, 5)]
    mix = mix_of_sizes(Sizes([CorpusSize(*corpus) for corpus in corpora], None, None), 0.4, 0.2, 100, 1)
    assert [stream.share for stream in mix.streams] == pytest.approx([0.24, 0.08, 0.48, 0.2])
