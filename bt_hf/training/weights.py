"""New weights from old ones: the mean of checkpoints, and a blend of a trained model with its start."""

from collections.abc import Sequence

from bt_hf.models import Model
from bt_hf.models.network import Network, load_network


def averaged(checkpoints: Sequence[Model]) -> Network:
    """A running mean, so that two models at most are in memory, and equal weights stay exactly equal."""
    mean = load_network(checkpoints[0])
    for count, checkpoint in enumerate(checkpoints[1:], 2):
        _move_towards(mean, checkpoint, 1 / count)
    return mean


def blended(start: Model, trained: Model, weight: float) -> Network:
    """start + weight × (trained − start). The two must have one vocabulary."""
    blend = load_network(trained)
    _move_towards(blend, start, 1 - weight)
    return blend


def _move_towards(network: Network, other: Model, share: float) -> None:
    for ours, theirs in zip(network.parameters(), load_network(other).parameters(), strict=True):
        ours.data.lerp_(theirs.data, share)
