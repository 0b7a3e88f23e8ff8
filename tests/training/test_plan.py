from dataclasses import asdict, replace

import numpy as np
import pytest

from bt_hf.models.scratch import SIZES
from bt_hf.recipe import changed
from bt_hf.training.mixing import CorpusSize, Sizes
from bt_hf.training.plan import control_plan, default_batch_tokens, make_plan, replay_pairs
from tests.fitting import recipe_with


def sizes_of(**pairs):
    lengths = np.full(sum(pairs.values()), 16)
    return Sizes([CorpusSize(origin, 1.0, count) for origin, count in pairs.items() if count], lengths, lengths)


@pytest.fixture
def plan(toy):
    model = toy.model("xx-yy")
    model.config["dropout"] = 0.3

    def plan(sizes, purpose="round", scratch=None, **train):
        return make_plan(changed(recipe_with(**train), scratch=scratch or {}), purpose, model, 1, "by dev", sizes)

    return plan


@pytest.mark.parametrize(
    ("pairs", "real_share"),
    [
        ({"real": 10_000, "synthetic": 40_000}, 0.5),
        ({"synthetic": 200_000}, 0),
        ({"real": 10_000}, 1),
        ({"real": 10_000, "empty": 200_000}, 0.5),
    ],
)
def test_an_ordinary_mix_has_no_finish_and_the_models_own_dropout(plan, pairs, real_share):
    found = plan(sizes_of(**pairs))
    assert (found.real_share, found.real_finish, found.dropout, found.patience) == (real_share, 0, 0.3, 3)


@pytest.mark.parametrize(("real", "synthetic"), [(10_000, 140_000), (200, 1_000_000)])
def test_with_many_synthetic_pairs_the_bitext_is_upsampled_four_times_and_finishes_with_three_epochs(
    plan, real, synthetic
):
    found = plan(sizes_of(real=real, synthetic=synthetic))
    pairs = found.steps * found.batch_tokens / 16
    assert (found.dropout, found.patience) == (0.1, 0)
    assert pairs * (1 - found.real_finish) * found.real_share == pytest.approx(4 * real, rel=0.02)
    assert pairs * found.real_finish == pytest.approx(3 * real, rel=0.02)


def test_the_users_settings_stay(plan):
    found = plan(sizes_of(real=1_000, synthetic=200_000), real_share=0, dropout=0.3, max_steps=10)
    assert (found.real_share, found.real_finish, found.dropout, found.steps) == (0, 0, 0.3, 10)
    assert plan(sizes_of(real=1_000, synthetic=200_000), real_finish=0).real_finish == 0


@pytest.mark.parametrize(
    "pairs", [{"real": 100, "synthetic": 300}, {"real": 10_000, "synthetic": 140_000, "replay": 900}]
)
def test_stating_any_default_changes_nothing(plan, pairs):
    sizes = sizes_of(**pairs)
    found = plan(sizes)
    stated = {"max_steps": found.steps, "epochs": 3 if pairs["real"] == 100 else 1} | asdict(found)
    for name in stated.keys() - {"steps", "replay_share", "gain_given_up"}:
        assert plan(sizes, **{name: stated[name]}) == found, name


def test_the_control_differs_from_its_round_only_in_the_mix(plan):
    first = plan(sizes_of(real=10_000, synthetic=140_000))
    control = control_plan(recipe_with(), first, first.steps, sizes_of(real=10_000))
    assert control == replace(first, real_share=1, real_finish=0) and control.dropout == 0.1


def test_replay_takes_less_of_a_larger_mix(plan):
    def share(real, synthetic):
        replay = replay_pairs(real, synthetic)
        return plan(sizes_of(real=real, synthetic=synthetic, replay=replay)).replay_share

    assert [share(4_000, 4_000), share(10_000, 30_000), share(10_000, 900_000)] == [0.3, 0.11, 0.05]


def pairs_seen(found):
    return found.steps * found.batch_tokens / 16 * (1 - found.real_share)


@pytest.mark.parametrize(("synthetic", "epochs"), [(10_000, 3), (20_000, 3), (25_000, 2.4), (30_000, 2), (60_000, 2)])
def test_a_larger_corpus_gets_fewer_epochs_but_no_less_training(plan, synthetic, epochs):
    assert pairs_seen(plan(sizes_of(real=20_000, synthetic=synthetic))) == pytest.approx(epochs * synthetic, rel=0.03)


def test_batches_grow_with_the_corpus():
    assert [default_batch_tokens(tokens) for tokens in (20_000, 30_000_000, 10**10)] == [1024, 8192, 16384]


@pytest.mark.parametrize("steps", [1, 100, 599, 600, 1_500, 3_000, 9_000])
def test_a_short_training_from_scratch_climbs_no_faster_than_a_whole_one(plan, steps):
    found = plan(sizes_of(real=100), "scratch", {"max_steps": steps})
    assert found.learning_rate / (found.warmup * steps) <= 2e-3 / 300 * 1.0001
    assert found.warmup <= 0.5 and (found.learning_rate == 2e-3) == (steps >= 600)


@pytest.mark.parametrize("size", SIZES)
def test_a_whole_training_from_scratch_and_a_given_rate_are_left_alone(plan, size):
    whole = plan(sizes_of(real=100), "scratch", {"size": size}, learning_rate=1e-9)
    assert (whole.warmup, whole.learning_rate) == (0.1, SIZES[size].learning_rate)
    assert (
        plan(sizes_of(real=100), "scratch", {"size": size, "max_steps": 10, "learning_rate": 0.01}).learning_rate
        == 0.01
    )


def test_a_blend_keeps_less_of_a_round_trips_gain_the_fewer_real_pairs_there_are(toy):
    def given_up(blend, **pairs):
        return make_plan(recipe_with(), "round", toy.model("xx-yy"), 1, blend, sizes_of(**pairs)).gain_given_up

    mixed = {"real": 10_000, "synthetic": 30_000}
    assert given_up("none", **mixed) is None
    assert given_up("by dev", **mixed) < given_up("by round trip", **mixed) < 0.2
    assert given_up("by round trip", real=100, synthetic=30_000) == given_up("by round trip", synthetic=30_000) > 0.6
