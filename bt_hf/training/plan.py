"""The training plan: every setting of one training, resolved from the recipe and the sizes of the corpora."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from bt_hf.models import Model, scratch
from bt_hf.models.parameters import parameter_count
from bt_hf.recipe import Recipe, TrainSettings
from bt_hf.training.mixing import Sizes, mix_of

Purpose = Literal["round", "control", "scratch", "new language"]
Blend = Literal["none", "by dev", "by round trip"]

_FEWEST_STEPS = 100
_CHECKS = 5

# With more synthetic pairs than this for each real one, an even mix would mostly repeat the bitext.
_MOST_UPSAMPLING = 4
# Over the bitext, in the real-only finish. Without a finish, captions lost 0.7 BLEU on dev.
_FINISH_EPOCHS = 3
_LONGEST_FINISH = 0.15
# More guards against a small corpus, and holds a model back on a large one. On 140,000 captions, 0.2 lost 1.3 BLEU
# on dev. In the other direction, none at all lost 0.6.
_MOST_DROPOUT = 0.1
_ONE_EPOCH_FROM = 100_000
# Three epochs of a small corpus. A larger one gets two, which did as well on 30,000 captions. A third fewer steps lost
# 0.7 BLEU on dev there, even with fresh noise or samples for each epoch. Frozen embeddings lost as much again.
_PAIRS_SEEN = 60_000

_REPLAY_DRAWS = 15_000  # replayed pairs in one training, as far as the shares below allow
_REPLAY_SHARES = 0.05, 0.3
_REPLAY_REPEATS = 2
# A round trip also rewards undoing the backward model's mistakes, and so favours too large a weight. On captions, real
# BLEU peaked where it had 90% of its gain. With no bitext, that was at a third to a half.
_FEW_REAL_PAIRS = 1_000
_ROUND_TRIP_GIVEN_UP, _GIVEN_UP_WITH_FEW_PAIRS = 0.15, 2 / 3

_NEW_LANGUAGE_EPOCHS = 150  # divided by the fourth root of the number of pairs
_ENOUGH_WARMUP_STEPS = 4_000
_LONGEST_WARMUP = 0.5


@dataclass(frozen=True)
class Plan:
    steps: int
    batch_tokens: int
    learning_rate: float
    warmup: float
    label_smoothing: float
    dropout: float
    real_share: float  # of the user's pairs, which leaves replay aside
    real_finish: float
    replay_share: float
    check_every: int
    patience: int  # 0 never stops early
    average: int
    precision: str
    arguments: dict[str, Any]
    gain_given_up: float | None  # the share of the gain on dev that a blend with the start may cost; None for no blend


class _MixDefaults(NamedTuple):
    epochs: float
    real_share: float
    real_finish: float = 0.0
    most_dropout: float = 1.0


def make_plan(recipe: Recipe, purpose: Purpose, start: Model, seed: int, blend: Blend, sizes: Sizes) -> Plan:
    """A setting that the user gave stays. Stating a default's value gives the same plan as leaving it out."""
    settings = _settings_for(purpose, recipe, start, sizes.pairs("real"))
    real, synthetic = sizes.pairs("real"), sizes.pairs("synthetic") + sizes.pairs("empty")
    defaults = _mix_defaults(real, synthetic, empty_sources=sizes.pairs("empty") > 0)

    real_share, real_finish = defaults.real_share, defaults.real_finish
    if real and synthetic:
        if settings.real_share not in (None, real_share):
            real_share, real_finish = settings.real_share or 0.0, 0.0  # a finish would raise the share that was asked
        real_finish = real_finish if settings.real_finish is None else settings.real_finish
    replayed = _REPLAY_REPEATS * sizes.pairs("replay")
    replay_share = round(replayed / (replayed + _pairs_drawn(real, synthetic)), 3)

    batch_tokens = settings.batch_tokens or default_batch_tokens(sizes.target_tokens)
    steps = settings.max_steps
    if not steps:
        epochs = settings.epochs or defaults.epochs
        steps = round(mix_of(sizes, real_share, replay_share, batch_tokens, seed).steps_in(epochs) / (1 - real_finish))
        if epochs == defaults.epochs or purpose == "new language":
            steps = max(steps, _FEWEST_STEPS)

    own_dropout = start.config.get(start.dropout_key, 0.0)
    return Plan(
        steps=steps,
        batch_tokens=batch_tokens,
        learning_rate=settings.learning_rate or default_learning_rate(start),
        warmup=settings.warmup,
        label_smoothing=settings.label_smoothing,
        dropout=float(min(own_dropout, defaults.most_dropout) if settings.dropout is None else settings.dropout),
        real_share=real_share,
        real_finish=real_finish,
        replay_share=replay_share,
        check_every=settings.check_every or _default_check_every(steps),
        patience=0 if real_finish or purpose == "control" else settings.patience,  # a finish is always reached
        average=settings.average,
        precision=settings.precision,
        arguments=settings.arguments,
        gain_given_up=_gain_given_up(blend, real, _pairs_drawn(real, synthetic)),
    )


def control_plan(recipe: Recipe, first_round: Plan, steps: int, sizes: Sizes) -> Plan:
    """The first round's settings without synthetic pairs, for as many steps as all the rounds took."""
    check_every = recipe.train.check_every or _default_check_every(steps)
    real_finish = first_round.real_finish if sizes.pairs("replay") else 0.0  # without replay, all of it is real
    return replace(
        first_round, steps=steps, check_every=check_every, patience=0, real_share=1.0, real_finish=real_finish
    )


def _gain_given_up(blend: Blend, real: int, drawn: float) -> float | None:
    if blend == "by round trip":
        return _GIVEN_UP_WITH_FEW_PAIRS if real < _FEW_REAL_PAIRS else _ROUND_TRIP_GIVEN_UP
    return _keeping_share(drawn) / 2 if blend == "by dev" else None


def _keeping_share(drawn: float) -> float:
    """The most that replay takes of the mix. It falls as the user's text grows, which bounds its cost."""
    return round(float(np.clip(_REPLAY_DRAWS / (_REPLAY_DRAWS + drawn), *_REPLAY_SHARES)), 2)


def replay_pairs(real: int, synthetic: int) -> int:
    """How many sentences to sample for replay."""
    drawn = _pairs_drawn(real, synthetic)
    share = _keeping_share(drawn)
    return math.ceil(drawn * share / (1 - share) / _REPLAY_REPEATS)


def default_learning_rate(model: Model, least: float = 3e-5) -> float:
    """Smaller models take larger steps: 8e-5 for OPUS-MT. T5's weights are larger, and so are its steps.

    On captions, half this rate lost 1.0 BLEU on dev.
    """
    rate = 6_000 / parameter_count(model) * (4 if "t5" in model.config["model_type"] else 1)
    return float(f"{np.clip(rate, least, 2e-3):.1e}")


def default_batch_tokens(corpus_tokens: int) -> int:
    """A power of two that grows with the corpus, so that a small one still gets many updates.

    On captions, half as many steps of twice the size lost 1.2 BLEU on dev.
    """
    return int(2 ** np.clip(np.floor(np.log2(corpus_tokens / 2_500)), 10, 14))


def _mix_defaults(real: int, synthetic: int, empty_sources: bool = False) -> _MixDefaults:
    """They do not depend on the number of steps, so the arms of a study get the same ones as a run would."""
    counted = synthetic or real
    epochs = 1 if counted >= 1_000_000 else float(np.clip(_PAIRS_SEEN / counted, 2, 3))
    if not (real and synthetic):
        return _MixDefaults(epochs, real_share=1.0 if real else 0.0)
    if synthetic <= _MOST_UPSAMPLING * real or empty_sources:
        return _MixDefaults(epochs, real_share=0.5)
    if synthetic >= _ONE_EPOCH_FROM:
        epochs = 1
    epoch, finish = _MOST_UPSAMPLING * real + synthetic, _FINISH_EPOCHS * real
    real_finish = min(_LONGEST_FINISH, finish / (epochs * epoch + finish))
    return _MixDefaults(epochs, _MOST_UPSAMPLING * real / epoch, real_finish, _MOST_DROPOUT)


def _pairs_drawn(real: int, synthetic: int) -> float:
    """The user's pairs in a training of the default length, repeats included."""
    defaults = _mix_defaults(real, synthetic)
    return defaults.epochs * (synthetic / (1 - defaults.real_share) if synthetic else real)


def _default_check_every(steps: int) -> int:
    return int(np.clip(math.ceil(steps / _CHECKS), 25, 2_000))


def _settings_for(purpose: Purpose, recipe: Recipe, start: Model, real: int) -> TrainSettings:
    """A first training has a schedule of its own. Of `train`, only what concerns the hardware applies to it."""
    hardware = recipe.train.model_dump(include={"precision", "arguments"})
    if purpose == "new language":
        # On 2,000 Czech captions, fewer steps, a higher rate and more dropout all scored lower on dev.
        return TrainSettings(
            epochs=_NEW_LANGUAGE_EPOCHS / real**0.25,
            learning_rate=default_learning_rate(start, least=3e-4),  # new entries have far to go
            dropout=max(start.config.get(start.dropout_key, 0.0), 0.2) if real < 50_000 else None,
            **hardware,
        )
    if purpose != "scratch":
        return recipe.train
    given, size = recipe.scratch, scratch.size_for(recipe.scratch, real)
    steps = given.max_steps or size.max_steps
    # If the rate climbs any faster, the decoder can learn to ignore the source, and never recovers.
    climb = min(size.max_steps // 10, _ENOUGH_WARMUP_STEPS)
    return TrainSettings(
        max_steps=steps,
        batch_tokens=given.batch_tokens or size.batch_tokens,
        learning_rate=given.learning_rate or size.learning_rate * min(1, _LONGEST_WARMUP * steps / climb),
        warmup=min(max(TrainSettings().warmup, climb / steps), _LONGEST_WARMUP),
        **hardware,
    )
