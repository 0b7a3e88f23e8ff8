"""Results as others may see them: a test set's name can be a path or a person's."""

from collections.abc import Iterable

from bt_hf.hub.privacy import public_set_names
from bt_hf.pipeline.results import DEV, GENERAL_DEV, DirectionRecord, Results, Timing
from bt_hf.pipeline.studies.results import StudyResults
from bt_hf.report.text import isolated


def with_public_names(results: Results) -> Results:
    names = _public(results.forward.sets)

    def public(direction: DirectionRecord) -> DirectionRecord:
        update = {field: _renamed(getattr(direction, field), names) for field in ("sets", "scores", "translations")}
        return direction.model_copy(update=update)

    return results.model_copy(
        update={
            "forward": public(results.forward),
            "backward": results.backward and public(results.backward),
            "timings": [_retitled(timing, names) for timing in results.timings],
        }
    )


def study_with_public_names(results: StudyResults) -> StudyResults:
    names = _public(results.scores)
    return results.model_copy(
        update={
            "scores": _renamed(results.scores, names),
            "recovered": _renamed(results.recovered, names),
            "variants": {
                name: variant.model_copy(update={"runs": [with_public_names(run) for run in variant.runs]})
                for name, variant in results.variants.items()
            },
            "timings": [_retitled(timing, names) for timing in results.timings],
        }
    )


def _public(sets: Iterable[str]) -> dict[str, str]:
    tests = [name for name in sets if name not in (DEV, GENERAL_DEV)]
    return {name: isolated(shown) for name, shown in public_set_names(tests).items()}


def _renamed[Value](by_set: dict[str, Value], names: dict[str, str]) -> dict[str, Value]:
    return {names.get(name, name): value for name, value in by_set.items()}


def _retitled(timing: Timing, names: dict[str, str]) -> Timing:
    return timing.model_copy(update={"set_name": names.get(timing.set_name or "", timing.set_name)})
