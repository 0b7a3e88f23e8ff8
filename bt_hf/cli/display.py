"""Results as plain text."""

from collections.abc import Iterator, Mapping, Sequence

lazy from bt_hf.corpus import Counts
lazy from bt_hf.evaluation.scores import FEWEST_TESTED_LINES, METRIC_NAMES, Scores
lazy from bt_hf.pipeline.forecast import Forecast, Job
lazy from bt_hf.pipeline.results import CountsRecord, Generated, Results
lazy from bt_hf.pipeline.status import Status
lazy from bt_hf.pipeline.studies.results import StudyResults


def scores_table(sets: Mapping[str, Mapping[str, Scores]], heading: str = "", chosen: str | None = None) -> str:
    """Each metric's p-values stand right after it."""
    everything = [scores for systems in sets.values() for scores in systems.values()]
    baselines = list(dict.fromkeys(name for scores in everything for name in scores.bleu.p_values))
    p_headings = [f"p against {name if len(name) < 12 else 'the first'}" for name in baselines]
    rows = [
        [heading, "", *(cell for metric, _ in everything[0].items() for cell in (METRIC_NAMES[metric], *p_headings))]
    ]
    for set_name, systems in sets.items():
        for system, scores in systems.items():
            rows.append([set_name, f"{system} (kept)" if system == chosen else system])
            for _, score in scores.items():
                rows[-1] += [str(score), *(_p_value(score.p_values.get(name)) for name in baselines)]
    notes = [f"{METRIC_NAMES[metric]} {score.signature}" for metric, score in everything[0].items()]
    if any(scores.bleu.interval is None for scores in everything):
        notes.append(f"A set of under {FEWEST_TESTED_LINES} lines gets no interval or p-value.")
    return "\n".join([_aligned(rows), *notes])


def summary(results: Generated) -> str:
    if not isinstance(results, Results):
        return "\n".join(f"Synthetic {c.source} with real {c.target}: {counts(c.counts)}" for c in results.corpora)
    tables = [
        scores_table(
            {direction.label_of(name): systems for name, systems in direction.scores.items()},
            f"{direction.source} to {direction.target}",
            direction.chosen,
        )
        for direction in (results.backward, results.forward)
        if direction and direction.scores and direction.is_trained
    ]
    return "\n\n".join([*tables, results.verdict])


def study(results: StudyResults) -> str:
    metric = METRIC_NAMES[results.metric]
    rows = [[results.study, *(f"{metric} on {name}" for name in results.scores), "p against the winner, on dev"]]
    for name in results.scores["dev"]:
        p_value = "(winner)" if name == results.winner else _p_value(results.gap(name, results.winner).p_value)
        rows.append([name, *(str(systems[name][results.metric]) for systems in results.scores.values()), p_value])
    tables = [f"{_aligned(rows)}\n{metric} {results.scores['dev'][results.winner][results.metric].signature}"]
    if results.comparisons > 1:
        tables[0] += f"\np-values are corrected for {results.comparisons} variants (Bonferroni)."
    if results.richness:
        rows = [
            [name, f"{found.perplexity:,.1f}", f"{found.type_token_ratio:.3f}", f"{found.rare_words:.1%}"]
            for name, found in results.richness.items()
        ]
        tables.append(_aligned([["sources", "perplexity", "type-token ratio", "rare words"], *rows]))
    if results.recovered:
        rows = [
            [name, *("-" if shares[name] is None else f"{shares[name]:z.0%}" for shares in results.recovered.values())]
            for name in results.recovered["dev"]
        ]
        tables.append(_aligned([["share of the real pairs' gain", *results.recovered], *rows]))
    return "\n\n".join([*tables, results.verdict])


def counts(counted: Counts | CountsRecord) -> str:
    reasons = [f"  {count:>9,}  {reason}" for reason, count in counted.dropped.items()]
    kept = f"kept {counted.kept:,} of {counted.read:,}"
    return "\n".join([f"{kept}; dropped:", *reasons]) if reasons else kept


def status(status: Status) -> str:
    rows = [
        [
            stage.title,
            stage.progress,
            "" if stage.seconds is None else duration(stage.seconds),
            size(stage.size),
            "in use" if stage.in_use else "unused",
            stage.folder.name,
        ]
        for stage in status.stages
    ]
    state = {
        "running": "Running.",
        "stopped": "Stopped before the end. Run the same command again to go on.",
        "finished": "Finished.",
    }[status.state]
    state += f" The folder takes {size(status.size)}."
    if status.unused_size:
        state += f" `bt-hf prune` would free {size(status.unused_size)}."
    if status.results and status.state != "finished":
        state += " The results below are those of an earlier launch, and stay until new ones replace them."
    results = [summary(status.results)] if status.results else []
    studies = [
        study(found) if found else f"The study {name} is not finished." for name, found in status.studies.items()
    ]
    return "\n\n".join(filter(None, [_aligned(rows), state, *results, *studies]))


def forecast(forecast: Forecast) -> str:
    if forecast.is_finished:
        return "All translating and training is finished, and would be reused. A run would write its results again."
    text = [[name, f"{counted.kept:,} of {counted.read:,} kept"] for name, counted in forecast.cleaning.items()]
    lines = [_aligned(text), ""]
    for job in forecast.jobs:
        cost = "reused" if job.reused else "to do" if job.seconds is None else f"to do, about {duration(job.seconds)}"
        lines += [f"{job.title}: {cost}", *(f"  {detail}" for detail in _details(job))]
    waiting = ", besides the language model's time," if any(job.usage for job in forecast.jobs) else ""
    return "\n".join(
        [
            *lines,
            "",
            f"In all, roughly {duration(forecast.seconds)}{waiting} and up to {size(forecast.size)} more of disk.",
            "Filters and early stopping can shorten this. Nothing was trained, and the output folder is unchanged.",
        ]
    )


def _details(job: Job) -> Iterator[str]:
    if job.lines:
        yield f"{job.lines:,} lines"
    if usage := job.usage:
        yield (
            f"about {usage.requests:,} requests, with {usage.input_tokens:,} tokens in and {usage.output_tokens:,} "
            "out, besides any reasoning"
        )
    if plan := job.plan:
        yield f"up to {plan.steps:,} steps of {plan.batch_tokens:,} tokens, with a check every {plan.check_every:,}"
        names = ("learning_rate", "warmup", "dropout", "real_share", "real_finish", "replay_share")
        yield ", ".join(f"{name} {getattr(plan, name):.2g}" for name in names)


def size(count: float) -> str:
    if count < 1e6:
        return f"{count / 1e3:.0f} kB"
    return f"{count / 1e6:.0f} MB" if count < 1e9 else f"{count / 1e9:,.1f} GB"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def _p_value(p_value: float | None) -> str:
    return "" if p_value is None else f"{p_value:.3f}"


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width) for row in rows)
    return "\n".join(line.rstrip() for line in lines)
