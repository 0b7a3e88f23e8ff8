import pytest

from bt_hf.training.blending import WEIGHTS, choose_weight
from tests.training.test_fitting import bleu


@pytest.mark.parametrize(
    ("scores", "given_up", "chosen", "tried"),
    [
        ([20, 19.5, 18.6, 15, 13, 12, 11], 0.15, 0.7, 5),
        ([20, 19.5, 18.6, 15, 13, 12, 11], 0.02, 1, 3),
        ([20, 17, 21, 20, 13, 12, 11], 0.15, 0.55, 6),  # one poor score does not end the search
        ([2, 4, 6, 8, 9, 11, 10.5], 0.15, 0.25, 7),  # nor does a model that is worse than its start
        ([2, 4, 6, 8, 9, 9.5, 9.9], 0.15, 0.1, 7),
    ],
)
def test_the_smallest_weight_that_keeps_most_of_the_gain_is_chosen(scores, given_up, chosen, tried):
    left = iter(scores)
    assert choose_weight(lambda _: bleu(next(left)), bleu(10), given_up) == chosen
    assert len(list(left)) == len(WEIGHTS) - tried


def test_a_weight_that_loses_too_much_in_general_is_passed_over():
    assert choose_weight(lambda weight: bleu(10 + 10 * weight, allowed=weight < 0.5), bleu(10), 0.1) == 0.4
