"""`bt-hf run`."""

import os
from collections.abc import Iterable

from bt_hf.api.arguments import checked_recipe
from bt_hf.recipe import Recipe
lazy from bt_hf.api.deliverables import deliver_run, note_launch
lazy from bt_hf.api.publishing import check_before_run, publish
lazy from bt_hf.pipeline import inputs
lazy from bt_hf.pipeline.folder import OutputFolder, claimed
lazy from bt_hf.pipeline.forecast import Forecast, forecast
lazy from bt_hf.pipeline.inputs import Models
lazy from bt_hf.pipeline.rehearsal import rehearsal
lazy from bt_hf.pipeline.results import Results
lazy from bt_hf.pipeline.rounds import run_rounds
lazy from bt_hf.ranks import join_ranks
lazy from bt_hf.training.arguments import check_passed_arguments


def run(recipe: Recipe | str | os.PathLike[str], overrides: Iterable[str] = ()) -> Results:
    """Run a recipe, or go on with it. Under a launcher, every rank calls this and gets the results."""
    recipe = checked_recipe(recipe, overrides)

    ranks = join_ranks()
    with claimed(recipe.output.absolute(), "run", ranks) as folder:
        resolved, models = _checked(recipe, folder)

        with folder.launch():
            ranks.on_main(lambda: note_launch(resolved, folder.path))
            finished = run_rounds(resolved, models, folder.store)
            in_stages = finished.results()
            results = ranks.on_main(lambda: deliver_run(in_stages, finished.pairs, resolved, folder.path))
    if recipe.publish.to:
        ranks.on_main(lambda: publish(folder.path, **recipe.publish.model_dump()))
    return results


def dry_run(recipe: Recipe | str | os.PathLike[str], overrides: Iterable[str] = ()) -> Forecast:
    """What `run` would reuse and do. It makes the same checks and cleans the text, but changes no file."""
    recipe = checked_recipe(recipe, overrides)

    with rehearsal(recipe.output.absolute(), join_ranks()) as (folder, store):
        return forecast(*_checked(recipe, folder), store)


def _checked(recipe: Recipe, folder: OutputFolder) -> tuple[Recipe, Models]:
    """The recipe with its Hub names pinned, and its models. The quickest checks come first."""
    if recipe.publish.to:
        folder.ranks.on_main(lambda: check_before_run(recipe.publish))
    resolved = inputs.checked(recipe, folder)
    models = inputs.starting_models(resolved, folder)

    check_passed_arguments(resolved.train, folder.ranks, folder.path)
    return inputs.with_pinned_models(resolved, models), models
