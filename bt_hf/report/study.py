"""Putting a study's page together."""

from pathlib import Path
from typing import Any

from bt_hf.pipeline.results import START, CorpusRecord
from bt_hf.pipeline.studies.findings import findings, headline
from bt_hf.pipeline.studies.results import StudyResults
from bt_hf.pipeline.verdict import Gain
from bt_hf.report import samples, study_charts
from bt_hf.report.changes import most_changed
from bt_hf.report.naming import study_with_public_names
from bt_hf.report.page import filled


def render_study(results: StudyResults, output: Path) -> str:
    """Samples come from the stages in `output`, with the first seed."""
    results = study_with_public_names(results)
    winner, (*_, largest) = results.variants[results.winner], results.variants.values()
    run = winner.runs[0]
    gains = [
        Gain(
            name,
            results.winner,
            START if other == winner.start else other,
            results.metric,
            results.scores[name][results.winner][results.metric].score,
            results.gap(results.winner, other, name),
        )
        for name in run.forward.test_sets
        for other in (winner.start, winner.baseline)
        if other != results.winner
    ]
    return filled(
        "study/page.html.jinja",
        results=results,
        forward=run.forward,
        headline=headline(results),
        findings=findings(results),
        gains=gains,
        comparisons=study_charts.comparisons(results),
        curves=study_charts.learning_curves(results),
        cleanings=samples.cleanings((winner if run.corpora else largest).runs[0], output),
        pairs=_pairs(results),
        changes=most_changed(run, output, label=results.winner),
    )


def _pairs(results: StudyResults) -> list[tuple[list[str], CorpusRecord, list[dict[str, Any]]]]:
    """Each corpus once, after the variants that trained on it."""
    users: dict[str, tuple[list[str], CorpusRecord]] = {}
    for name, variant in results.variants.items():
        for corpus in variant.runs[0].corpora:
            users.setdefault(corpus.digest, ([], corpus))[0].append(name)
    return [(names, corpus, corpus.samples[::2]) for names, corpus in users.values() if corpus.backward]
