"""A study's charts."""

from functools import partial

from matplotlib.axes import Axes

from bt_hf.evaluation.scores import METRIC_NAMES
from bt_hf.pipeline.results import CONTROL, TrainingRecord
from bt_hf.pipeline.studies.results import BITEXT_ONLY, StudyResults
from bt_hf.report.charts import LEGEND, SERIES, Chart, dev_value, draw_curves
from bt_hf.report.svg import COLOURS, drawn


def comparisons(results: StudyResults) -> list[Chart]:
    draw = _draw_methods if results.study == "methods" else _draw_by_size
    measure = METRIC_NAMES[results.metric] if results.study == "methods" else "Gain over the bitext alone"
    captions = {name: f"{measure} on {name}" for name in results.scores}
    return [Chart(caption, drawn(partial(draw, results, name), caption)) for name, caption in captions.items()]


def learning_curves(results: StudyResults) -> list[Chart]:
    """On one scale for each starting model, so that the charts can be compared."""
    charts = []
    for name, variant in results.variants.items():
        if name != variant.baseline:
            trainings = {variant.arm: variant.training, CONTROL: results.variants[variant.baseline].training}
            alike = [other.training for other in results.variants.values() if other.start == variant.start]
            charts.append(
                Chart(
                    name,
                    drawn(partial(_draw_curves, trainings, alike), f"{METRIC_NAMES[results.metric]} on dev, {name}"),
                )
            )
    return charts


def _draw_curves(trainings: dict[str, TrainingRecord], alike: list[TrainingRecord], axes: Axes) -> None:
    axes.update_datalim([(check.step, dev_value(check) or 0) for training in alike for check in training.checks])
    draw_curves(trainings, dev_value, axes)


def _draw_methods(results: StudyResults, set_name: str, axes: Axes) -> None:
    systems = {name: scores[results.metric] for name, scores in results.scores[set_name].items()}
    colours = {BITEXT_ONLY: COLOURS["control"], results.winner: SERIES[0]}
    for place, (name, found) in enumerate(systems.items()):
        colour = colours.get(name, COLOURS["muted"])
        axes.errorbar(found.score, place, xerr=found.interval, fmt="o", color=colour, elinewidth=1, markersize=6)
    axes.axvline(systems[BITEXT_ONLY].score, color=COLOURS["control"], linestyle="--", linewidth=1, zorder=1)
    axes.set_yticks(range(len(systems)), list(systems))
    axes.invert_yaxis()
    axes.set_position((0.25, 0.1, 0.72, 0.87))


def _draw_by_size(results: StudyResults, set_name: str, axes: Axes) -> None:
    gains: dict[str, dict[int, float]] = {}
    for name, variant in results.variants.items():
        if variant.size and name != variant.baseline:
            gains.setdefault(variant.arm, {})[variant.size] = results.gap(name, variant.baseline, set_name).points
    for colour, (arm, by_size) in zip(SERIES, gains.items(), strict=True):
        axes.plot([f"{size:,}" for size in by_size], list(by_size.values()), "o-", color=colour, label=arm)
    axes.axhline(0, color=COLOURS["control"], linestyle="--", linewidth=1, zorder=1)
    axes.margins(x=0.15)
    axes.set_xlabel("pairs in the bitext" if results.study == "resources" else "pairs added")
    axes.legend(ncols=len(gains), **LEGEND)
