"""Results as others may see them: a test set's name can be a path or a person's."""

from typing import TypeVar

from bt_hf.hub.privacy import public_set_names
from bt_hf.pipeline.results import DirectionRecord, Results
from bt_hf.recipe import Recipe
from bt_hf.report.text import isolated

Value = TypeVar("Value")


def with_public_names(results: Results, recipe: Recipe) -> Results:
    names = {name: isolated(shown) for name, shown in public_set_names(recipe).items()}

    def renamed(by_set: dict[str, Value]) -> dict[str, Value]:
        return {names.get(name, name): value for name, value in by_set.items()}

    def public(direction: DirectionRecord) -> DirectionRecord:
        update = {"scores": renamed(direction.scores), "translations": renamed(direction.translations)}
        return direction.model_copy(update=update)

    return results.model_copy(
        update={
            "sets": renamed(results.sets),
            "forward": public(results.forward),
            "backward": results.backward and public(results.backward),
            "timings": [timing.model_copy(update={"stage": _title(timing.stage, names)}) for timing in results.timings],
        }
    )


def _title(stage: str, names: dict[str, str]) -> str:
    """Two kinds of stage name a set: "Reading NAME" and "Translating NAME with SYSTEM, ..."."""
    verb, _, rest = stage.partition(" ")
    name = {"Reading": rest, "Translating": rest.rpartition(" with ")[0]}.get(verb)
    return f"{verb} {names[name]}{rest.removeprefix(name)}" if name in names else stage
