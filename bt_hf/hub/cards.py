"""The cards of a model and of a synthetic corpus, made from a run's results."""

from dataclasses import dataclass
from typing import Any

from huggingface_hub import CardData, DatasetCard, ModelCard, RepoCard

from bt_hf.corpus.spelling import characters_in_words
from bt_hf.hub import metadata, privacy
from bt_hf.hub.credit import Credit
from bt_hf.hub.markup import Markdown, escaped, render
from bt_hf.pipeline.results import CONTROL, START, CorpusRecord, DirectionRecord, Generated, Results
from bt_hf.pipeline.verdict import verdict_of
from bt_hf.pipeline.wording import drift_in_words, in_words
from bt_hf.recipe import Recipe, Source


@dataclass(frozen=True)
class Names:
    """Where the model and the corpus are published. A card in the output folder knows neither."""

    model: str | None = None
    corpus: str | None = None


_UNPUBLISHED = Names()


def model_card(
    direction: DirectionRecord,
    results: Results,
    recipe: Recipe,
    names: Names = _UNPUBLISHED,
    credit: Credit | None = None,
    system: str | None = None,
) -> str:
    """The card of the kept model, or of another `system` that the run trained."""
    system, credit = system or direction.chosen, credit or Credit.owed_to(direction.start)
    is_forward = direction.source == recipe.source
    is_round = system not in (START, CONTROL)
    corpora = [corpus for corpus in results.corpora if corpus.source == direction.source]
    borrowed = recipe.data.synthetic if is_forward and recipe.rounds else []

    datasets = privacy.hub_datasets(recipe.data.bitext) if system in direction.trainings else []
    if is_round:
        datasets += privacy.hub_datasets([*recipe.monolingual(direction.target), *borrowed])
        datasets += [names.corpus] if names.corpus else []
    title = names.model.partition("/")[2] if names.model else f"{direction.source}-{direction.target}"

    shown = _with_public_names(direction, recipe)
    has_moved = system == direction.chosen != START and START not in direction.trainings
    given_prefix = recipe.forward_prefix if is_forward else recipe.backward_prefix
    text = render(
        "model.md.jinja",
        title=title,
        names=names,
        direction=shown,
        system=system,
        is_round=is_round,
        has_rounds=recipe.rounds > 0,
        verdict=Markdown(in_words(verdict_of(results, shown, recipe))),
        drift=drift_in_words(direction.drift) if has_moved else None,
        new_characters=characters_in_words(sorted({c for t in direction.trainings.values() for c in t.new_characters})),
        prefix=None if privacy.is_personal(given_prefix or "") else direction.start.prefix,
        credit=credit,
        **_making(results, corpora),
        borrowed=[privacy.on_hub(source.path) for source in borrowed],
        recipe=privacy.public_recipe(recipe),
    )
    data = metadata.model_metadata(direction, system, recipe, credit, title, list(dict.fromkeys(datasets)))
    return _card(ModelCard, data, text)


def corpus_card(
    results: Generated, recipe: Recipe | None, names: Names = _UNPUBLISHED, license_id: str | None = None
) -> str:
    """`recipe` is None for the output of `generate`."""
    license_id = license_id or (recipe.publish.corpus_license if recipe else None)
    default, settings = metadata.default_corpus(results), results.generate
    outcome = None
    if recipe and isinstance(results, Results):
        shown = _with_public_names(results.forward, recipe)
        outcome = Markdown(in_words(verdict_of(results, shown, recipe)))
    text = render(
        "corpus.md.jinja",
        names=names,
        default=default,
        has_marked_column=not recipe and (settings.adds_noise or settings.adds_tag or not default.backward),
        verdict=outcome,
        license=license_id,
        **_making(results, results.corpora),
        recipe=privacy.public_recipe(recipe) if recipe else privacy.public_generation(settings),
    )
    return _card(DatasetCard, metadata.corpus_metadata(results, license_id, _real_text(results.corpora, recipe)), text)


def _making(results: Generated, corpora: list[CorpusRecord]) -> dict[str, Any]:
    """For the section that the two cards share."""
    counts = results.cleaning | {f"synthetic {corpus.config}": corpus.counts for corpus in corpora}
    return {"results": results, "corpora": corpora, "counts": counts}


def _real_text(corpora: list[CorpusRecord], recipe: Recipe | None) -> list[Source]:
    return [source for corpus in corpora for source in recipe.monolingual(corpus.target)] if recipe else []


def _with_public_names(direction: DirectionRecord, recipe: Recipe) -> DirectionRecord:
    """The names are escaped here, since the verdict puts them among Markdown of its own."""
    names = privacy.public_set_names(recipe.data.test)

    def renamed(by_set: dict[str, Any]) -> dict[str, Any]:
        return {escaped(names.get(name, name)): value for name, value in by_set.items()}

    return direction.model_copy(update={"scores": renamed(direction.scores), "sets": renamed(direction.sets)})


def _card(kind: type[RepoCard], data: CardData, text: str) -> str:
    return str(kind(f"---\n{data.to_yaml()}\n---\n\n{text}"))
