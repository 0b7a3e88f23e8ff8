"""Putting a run's page together."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from bt_hf.evaluation.scores import FEWEST_TESTED_LINES, METRIC_NAMES, RARE_BELOW, SIGNIFICANT
from bt_hf.hub.privacy import on_hub, served_name
from bt_hf.pipeline.results import CONTROL, START, Results
from bt_hf.pipeline.verdict import verdict_of
from bt_hf.pipeline.wording import BASELINE_NAMES, drift_in_words, in_words
from bt_hf.recipe import SCRATCH, Recipe, languages
from bt_hf.report import charts, samples, text
from bt_hf.report.changes import most_changed
from bt_hf.report.naming import with_public_names


def render(results: Results, recipe: Recipe, folder: Path) -> str:
    """The page of the run in `folder`, to which the paths in the results are relative."""
    results = with_public_names(results)
    directions = [direction for direction in (results.forward, results.backward) if direction]
    verdict = verdict_of(results, results.forward, recipe)
    return filled(
        "page.html.jinja",
        results=results,
        recipe=recipe,
        directions=directions,
        wording=in_words(verdict),
        gains=verdict.gains,
        drift=drift_in_words(verdict.drift),
        curves=[(direction, drawn) for direction in directions if (drawn := charts.learning_curves(direction))],
        rounds=[(direction, drawn) for direction in directions if (drawn := charts.gains_by_round(direction))],
        cleanings=samples.cleanings(results, folder),
        pairs=[(corpus, corpus.samples) for corpus in results.corpora if corpus.backward and corpus.samples],
        changes=most_changed(results, folder),
    )


def filled(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("bt_hf.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {
        "BASELINE_NAMES": BASELINE_NAMES,
        "CONTROL": CONTROL,
        "FEWEST_TESTED_LINES": FEWEST_TESTED_LINES,
        "RARE_BELOW": RARE_BELOW,
        "SCRATCH": SCRATCH,
        "SIGNIFICANT": SIGNIFICANT,
        "START": START,
    }
    environment.filters |= {
        "clock": text.clock,
        "excerpt": text.excerpt,
        "language": languages.english_name,
        "language_attributes": text.language_attributes,
        "marked": text.marked,
        "metric": METRIC_NAMES.__getitem__,
        "number": "{:,}".format,
        "on_hub": on_hub,
        "served_name": served_name,
        "share": text.share,
        "signed": text.signed,
    }
    return environment.get_template(template).render(values)
