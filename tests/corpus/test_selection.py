import numpy as np
import pyarrow as pa
import pytest

from bt_hf.corpus import select_in_domain


@pytest.mark.parametrize(
    ("language", "wanted", "other", "space"),
    [
        ("en", ["dose", "patient", "trial", "the"], ["goal", "match", "team", "the"], " "),
        ("zh", list("病医药的"), list("球赛队的"), ""),
    ],
)
def test_the_lines_like_the_sample_are_picked(language, wanted, other, space):
    random = np.random.default_rng(0)
    lines = [space.join(random.choice(other if row % 5 else wanted, 9)) for row in range(6000)]
    sample = pa.chunked_array([[space.join(random.choice(wanted, 9)) for _ in range(200)]])
    picked = select_in_domain(pa.table({language: lines}), language, sample, 1200, seed=1)
    assert picked.tolist() == list(range(0, 6000, 5))


def test_ties_and_small_tables():
    table, sample = pa.table({"en": ["same"] * 4}), pa.chunked_array([["same"]])
    assert select_in_domain(table, "en", sample, 2, 1).tolist() == [0, 1]
    assert select_in_domain(table, "en", sample, 9, 1).tolist() == [0, 1, 2, 3]
