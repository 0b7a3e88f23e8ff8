"""The charts. Their captions are HTML, where the browser lays out any script."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from bt_hf.evaluation.scores import METRIC_NAMES, Check, Scores
from bt_hf.pipeline.results import CONTROL, DEV, START, DirectionRecord, TrainingRecord
from bt_hf.report.svg import COLOURS, drawn

Measure = Callable[[Check], float | None]
SERIES = [colour for name, colour in COLOURS.items() if name.startswith("series")]
LEGEND = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.2, "borderpad": 0, "columnspacing": 1}
_LEGEND_COLUMNS = 4


class Chart(NamedTuple):
    caption: str
    svg: Markup


def dev_value(check: Check) -> float | None:
    return check.dev.value if check.dev else None


def learning_curves(direction: DirectionRecord) -> list[Chart]:
    """A start that first had to be trained has charts of its own, since it would flatten the other curves."""
    groups = {
        "": {system: training for system, training in direction.trainings.items() if system != START},
        ", first training": {system: training for system, training in direction.trainings.items() if system == START},
    }
    measures: dict[str, Measure] = {
        f"{METRIC_NAMES[direction.metric]} on {direction.label_of(DEV)}": dev_value,
        "BLEU on general dev": lambda check: check.dev.general_bleu if check.dev else None,
        "Training loss": lambda check: check.loss,
    }
    return [
        _chart(direction, caption + suffix, partial(draw_curves, trainings, measure))
        for suffix, trainings in groups.items()
        for caption, measure in measures.items()
        if any(measure(check) is not None for training in trainings.values() for check in training.checks)
    ]


def gains_by_round(direction: DirectionRecord) -> list[Chart]:
    metric = METRIC_NAMES[direction.metric]
    return [
        _chart(
            direction,
            f"{metric} on {direction.label_of(name)}, by round",
            partial(_draw_rounds, scores, direction.metric),
        )
        for name, scores in direction.scores.items()
        if scores.keys() - {START, CONTROL}
    ]


def _chart(direction: DirectionRecord, caption: str, draw: partial[None]) -> Chart:
    return Chart(caption, drawn(draw, f"{caption}, {direction.source} to {direction.target}"))


def draw_curves(trainings: dict[str, TrainingRecord], measure: Measure, axes: Axes) -> None:
    """Rounds follow one another along the axis, since the control trains for as long as all of them."""
    earlier_steps = 0
    for number, (system, training) in enumerate(trainings.items()):
        is_control = system == CONTROL
        offset, colour = (0, COLOURS["control"]) if is_control else (earlier_steps, SERIES[number % len(SERIES)])
        values = {check.step: value for check in training.checks if (value := measure(check)) is not None}
        line = "--" if is_control else "-"
        axes.plot([offset + step for step in values], [*values.values()], f".{line}", color=colour, label=system)
        kept = [step for step in training.kept_steps if step in values]
        ring: dict[str, Any] = {"markersize": 7, "markerfacecolor": COLOURS["paper"], "markeredgewidth": 1.6}
        axes.plot([offset + step for step in kept], [values[step] for step in kept], "o", color=colour, **ring)
        earlier_steps += 0 if is_control else training.steps
    axes.set_xlim(left=0)
    axes.set_xlabel("step")
    axes.xaxis.set(major_locator=MaxNLocator(5, integer=True), major_formatter=EngFormatter(sep=""))
    if len(trainings) > _LEGEND_COLUMNS:
        axes.set_position((0.1, 0.16, 0.87, 0.65))
    axes.legend(ncols=_LEGEND_COLUMNS, **LEGEND)


def _draw_rounds(scores: dict[str, Scores], metric: str, axes: Axes) -> None:
    rounds = {system: found[metric] for system, found in scores.items() if system != CONTROL}
    places, heights = range(len(rounds)), [found.score for found in rounds.values()]
    intervals = [found.interval or 0 for found in rounds.values()]
    axes.errorbar(places, heights, intervals, fmt="o-", color=SERIES[0], elinewidth=1, capsize=3, markersize=6)
    if control := scores.get(CONTROL):
        label = f"control, {control[metric].score:.1f}"
        axes.axhline(control[metric].score, color=COLOURS["control"], linestyle="--", label=label, zorder=1)
        axes.legend(**LEGEND)
    axes.set_xticks(places, [f"{system}\n{found.score:.1f}" for system, found in rounds.items()])
    axes.set_xlim(-0.5, len(rounds) - 0.5)
