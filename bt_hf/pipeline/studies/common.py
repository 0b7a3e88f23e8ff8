"""The recipe that all of a study's variants start from."""

import logging
from typing import Any

from bt_hf.errors import RecipeError
from bt_hf.pipeline.studies.results import OTHER_DEV
from bt_hf.recipe import SCRATCH, Recipe, changed
from bt_hf.recipe.studies import StudyName

log = logging.getLogger(__name__)


def common_recipe(study: StudyName, recipe: Recipe) -> Recipe:
    """One round in one direction, with no early stop. Replay and blending would blur what is compared."""
    data = recipe.data
    needs = {
        "`data.bitext`, to compare with training on it alone": data.bitext,
        f"`data.monolingual.{recipe.target}`": recipe.monolingual(recipe.target),
        "a dev set to choose by. Remove `data.dev: none`": data.dev != "none",
    }
    for need, met in needs.items():
        if not met:
            raise RecipeError(f"A study needs {need}.")
    if recipe.study.other_dev and OTHER_DEV in data.test:
        raise RecipeError(f"`data.test.{OTHER_DEV}`: that name is taken by `study.other_dev`. Give the set another.")
    if recipe.is_dual or data.synthetic:
        log.info("A study trains one round of %s to %s, on pairs that it makes itself.", recipe.source, recipe.target)
    from_scratch: dict[str, Any] = {
        "forward": SCRATCH,
        "backward": SCRATCH,
        "forward_prefix": None,
        "backward_prefix": None,
        "new_languages": [],
    }
    return changed(
        recipe,
        data={
            "monolingual": {recipe.target: recipe.monolingual(recipe.target)},
            "test": ({OTHER_DEV: recipe.study.other_dev} if recipe.study.other_dev else {}) | data.test,
            "synthetic": [],
        },
        generate={} if study == "real-vs-synthetic" else {"method": None, "search": None, "noise": None, "tag": None},
        train={"patience": 0, "specialist": True},
        rounds=1,
        control=False,
        publish=None,
        **(from_scratch if study == "resources" else {}),
    )
