"""`bt-hf run`."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from bt_hf.api.arguments import checked_recipe
from bt_hf.recipe import Recipe

if TYPE_CHECKING:
    from bt_hf.pipeline.results import Results


def run(recipe: Recipe | str | os.PathLike[str], overrides: Iterable[str] = ()) -> "Results":
    """Run a recipe, or go on with it. Under a launcher, every rank calls this and gets the results."""
    recipe = checked_recipe(recipe, overrides)

    from bt_hf.api.publishing import check_before_run, publish
    from bt_hf.pipeline import inputs
    from bt_hf.pipeline.folder import claimed
    from bt_hf.ranks import join_ranks

    ranks = join_ranks()
    with claimed(recipe.output.absolute(), "run", ranks) as folder:
        if recipe.publish.to:
            ranks.on_main(lambda: check_before_run(recipe.publish))
        resolved = inputs.checked(recipe, folder)
        models = inputs.starting_models(resolved, folder)
        resolved = inputs.with_pinned_models(resolved, models)

        from bt_hf.api.deliverables import deliver_run, note_launch
        from bt_hf.pipeline.rounds import run_rounds
        from bt_hf.training.arguments import check_passed_arguments

        check_passed_arguments(resolved.train, ranks, folder.path)
        with folder.launch():
            ranks.on_main(lambda: note_launch(resolved, folder.path))
            finished = run_rounds(resolved, models, folder.store)
            in_stages = finished.results()
            results = ranks.on_main(lambda: deliver_run(in_stages, finished.pairs, resolved, folder.path))
    if recipe.publish.to:
        ranks.on_main(lambda: publish(folder.path, **recipe.publish.model_dump()))
    return results
