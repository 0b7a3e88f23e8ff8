"""One round: read, translate, filter, mix, train, evaluate."""

from dataclasses import dataclass, field

from bt_hf.files import derived_seed
from bt_hf.pipeline.direction import Direction
from bt_hf.pipeline.results import START, CorpusRecord
from bt_hf.pipeline.synthetic import corpus_record, synthesize
from bt_hf.pipeline.texts import Text, Texts
from bt_hf.pipeline.trainings import Ingredient, real_ingredients, synthetic_ingredient, trained
from bt_hf.recipe import Recipe


@dataclass
class Run:
    """What the rounds of a run share."""

    recipe: Recipe
    texts: Texts
    bitext: Text | None
    monolingual: dict[str, Text] = field(default_factory=dict)
    made_earlier: dict[str, list[Ingredient]] = field(default_factory=dict)  # by real language
    corpora: list[CorpusRecord] = field(default_factory=list)

    @property
    def real(self) -> list[Ingredient]:
        return real_ingredients(self.bitext, self.recipe.data.bitext)


def improve(run: Run, learner: Direction, teacher: Direction | None, number: int) -> bool:
    """Train the learner's best model on what the teacher's best translates. True if it got better."""
    recipe, system, seed = run.recipe, f"round {number}", derived_seed(run.recipe.seed, number)
    mix = run.real + run.made_earlier.get(learner.target, [])
    if text := run.monolingual.get(learner.target):
        made = synthesize(
            run.texts,
            text,
            learner.source,
            learner.target,
            teacher.best if teacher else None,
            recipe.generate,
            seed,
        )
        maker = (teacher.systems[START], teacher.chosen) if teacher else (None, START)
        run.corpora.append(corpus_record(made, run.texts.store, number, *maker))
        mix.append(synthetic_ingredient(made.pairs, learner.source, recipe.generate))
    learner.consider(system, *trained(learner, system, learner.best, mix, recipe.train, seed))
    return learner.chosen == system
