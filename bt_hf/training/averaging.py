"""The mean of several checkpoints, which is usually better than the best of them."""

from collections.abc import Sequence

from bt_hf.models import Model
from bt_hf.models.network import Network, load_network


def averaged(checkpoints: Sequence[Model]) -> Network:
    """A running mean, so that two models at most are in memory, and equal weights stay exactly equal."""
    mean = load_network(checkpoints[0])
    for count, checkpoint in enumerate(checkpoints[1:], 2):
        for ours, theirs in zip(mean.parameters(), load_network(checkpoint).parameters(), strict=True):
            ours.data.lerp_(theirs.data, 1 / count)
    return mean
