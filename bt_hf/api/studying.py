"""`bt-hf study`."""

import os
from collections.abc import Iterable
from typing import get_args

from bt_hf.api.arguments import checked_recipe
from bt_hf.errors import RecipeError
from bt_hf.recipe import Recipe
from bt_hf.recipe.studies import StudyName
lazy from bt_hf.api.deliverables import deliver_study
lazy from bt_hf.models.causal import CausalModel
lazy from bt_hf.pipeline import inputs
lazy from bt_hf.pipeline.folder import claimed
lazy from bt_hf.pipeline.studies.common import common_recipe
lazy from bt_hf.pipeline.studies.results import StudyResults
lazy from bt_hf.pipeline.studies.study import run_study
lazy from bt_hf.ranks import join_ranks
lazy from bt_hf.training.arguments import check_passed_arguments


def study(name: StudyName, recipe: Recipe | str | os.PathLike[str], overrides: Iterable[str] = ()) -> StudyResults:
    """Run a study, or go on with it. It shares the recipe's stages, and writes to `OUTPUT/studies/NAME`."""
    if name not in get_args(StudyName):
        raise RecipeError(f"There is no study `{name}`. Use {', '.join(get_args(StudyName))}.")
    recipe = checked_recipe(recipe, overrides)

    common = common_recipe(name, recipe)

    ranks = join_ranks()
    with claimed(recipe.output.absolute(), "run", ranks) as folder:
        recipe, common = inputs.checked(recipe, folder, for_study=True), inputs.pinned(common, folder)
        models = inputs.starting_models(common, folder)
        common = inputs.with_pinned_models(common, models)

        check_passed_arguments(common.train, ranks, folder.path)
        language_model = None
        if name == "methods" and recipe.study.language_model:
            with inputs.blamed_on("study.language_model"):
                language_model = CausalModel.resolve(recipe.study.language_model, folder.pin)
        with folder.launch(study=name):
            results, winner = run_study(name, recipe, common, models, language_model, folder)
            ranks.on_main(lambda: deliver_study(results, winner, folder.path))
    return results
