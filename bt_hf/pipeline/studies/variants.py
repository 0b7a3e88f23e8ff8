"""What each study compares. Every variant is a whole recipe, which `bt-hf run` would take."""

import logging
from dataclasses import dataclass, replace
from typing import Any

from bt_hf.errors import RecipeError
from bt_hf.pipeline.results import START
from bt_hf.pipeline.studies.results import BITEXT_ONLY, FUSION, OTHER_TEXT, REAL, TARGETS, name_of
from bt_hf.pipeline.studies.subsets import Subsets
from bt_hf.recipe import Recipe, changed
from bt_hf.recipe.studies import StudyName

log = logging.getLogger(__name__)

_METHODS = ("empty-source", "greedy", "beam", "top-k", "sampling", "beam-noise", "tagged")
_METHODS_BY_SIZE = ("beam", "sampling", "beam-noise")


@dataclass(frozen=True)
class Variant:
    arm: str
    recipe: Recipe
    size: int | None = None  # the pairs in its bitext, or those added to the base
    start: str = START
    baseline: str = BITEXT_ONLY

    @property
    def name(self) -> str:
        return name_of(self.arm, self.size)


def variants_of(study: StudyName, common: Recipe, subsets: Subsets) -> list[Variant]:
    """The last one has the most data, so the others train for as long as it does."""
    plan = {"methods": _methods, "resources": _resources, "real-vs-synthetic": _real_vs_synthetic}[study]
    return plan(changed(common, data={"dev": subsets.dev}), subsets)


def _methods(recipe: Recipe, _: Subsets) -> list[Variant]:
    without_synthetic_pairs = [Variant(arm, _real_only(recipe)) for arm in (BITEXT_ONLY, FUSION)]
    return without_synthetic_pairs + [Variant(method, _with_method(recipe, method)) for method in _METHODS]


def _resources(recipe: Recipe, subsets: Subsets) -> list[Variant]:
    variants = []
    for size in _counts("sizes", recipe.study.sizes, (16, 4, 1), len(subsets), "clean pairs in `data.bitext`"):
        smaller = changed(recipe, data={"bitext": subsets.pairs(size)})
        recipes = {BITEXT_ONLY: _real_only(smaller)} | {
            method: _with_method(smaller, method) for method in _METHODS_BY_SIZE
        }
        variants += [
            Variant(arm, own, size, name_of(START, size), name_of(BITEXT_ONLY, size)) for arm, own in recipes.items()
        ]
    return variants


def _real_vs_synthetic(recipe: Recipe, subsets: Subsets) -> list[Variant]:
    base, target = recipe.study.base, recipe.target
    if not base and subsets.sources.any():
        subsets, base = replace(subsets, first_source_first=True), int((subsets.sources == 0).sum())
    base = base or max(1, len(subsets) // 3)
    if base >= len(subsets):
        raise RecipeError(
            f"A base of {base:,} pairs leaves none of the bitext's {len(subsets):,} to add. Lower `study.base`."
        )
    left = len(subsets) - base
    other = subsets.data.corpora.cleaned(f"monolingual {target}", recipe.monolingual(target), [target], [], limit=left)
    what = "clean pairs beyond the base" if len(other) == left else f"clean lines in `data.monolingual.{target}`"
    amounts = _counts("amounts", recipe.study.amounts, (4, 2, 1), len(other), what)

    def with_data(pairs: int, **data: Any) -> Recipe:
        return changed(recipe, data={"bitext": subsets.pairs(pairs), **data})

    every_line = dict.fromkeys(["max_sentences", "select", "like"])
    return [
        Variant(BITEXT_ONLY, _real_only(with_data(base))),
        *(Variant(REAL, _real_only(with_data(base + n)), n) for n in amounts),
        *(
            Variant(
                TARGETS,
                changed(with_data(base, monolingual={target: subsets.targets(base, n)}), generate=every_line),
                n,
            )
            for n in amounts
        ),
        *(Variant(OTHER_TEXT, changed(with_data(base), generate={"max_sentences": n}), n) for n in amounts),
    ]


def _real_only(recipe: Recipe) -> Recipe:
    return changed(recipe, data={"monolingual": {}}, rounds=0, control=True)


def _with_method(recipe: Recipe, method: str) -> Recipe:
    return changed(recipe, generate={"method": method})


def _counts(setting: str, given: list[int], parts: tuple[int, ...], most: int, what: str) -> list[int]:
    """In rising order. The default is some fractions of `most`, and a larger number means all `most` rows."""
    counts = sorted({min(count, most) for count in given or (max(1, most // part) for part in parts)})
    if sum(count >= most for count in set(given)) > 1:
        raise RecipeError(f"`study.{setting}`: there are only {most:,} {what}. Give smaller numbers.")
    if given and max(given) > most:
        log.info("There are %s %s, so `study.%s` ends there.", f"{most:,}", what, setting)
    return counts
