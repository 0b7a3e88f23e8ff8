"""What goes into each repository. Files are chosen by name, so nothing else in the output folder can leave it."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from huggingface_hub import constants

from bt_hf.errors import HubError
from bt_hf.hub.cards import Names, corpus_card, model_card
from bt_hf.hub.credit import CARD_FILE, Credit
from bt_hf.hub.model_files import Files, model_files
from bt_hf.pipeline.layout import CORPUS_FOLDER, FORWARD_FOLDER
from bt_hf.pipeline.results import CONTROL, START, Generated, Results
from bt_hf.recipe import PublishSettings, Recipe
from bt_hf.recipe.publishing import CORPUS_SUFFIX
from bt_hf.remote import RepoKind
from bt_hf.synthesis.dataset import FILES, require_all_files

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Repository:
    kind: RepoKind
    name: str
    files: Files = field(repr=False)  # on the main branch
    tags: dict[str, Files] = field(default_factory=dict, repr=False)  # the kept round's tag has `files` itself

    @property
    def url(self) -> str:
        return f"{constants.ENDPOINT}/{'datasets/' if self.kind == 'dataset' else ''}{self.name}"

    @property
    def card(self) -> str:
        content = self.files[CARD_FILE]
        assert isinstance(content, bytes), "a card is made for its upload"
        return content.decode()


def names_for(settings: PublishSettings, has_model: bool = True, has_corpus: bool = True) -> Names:
    return Names(
        model=settings.to if has_model and settings.only != "corpus" else None,
        corpus=f"{settings.to}{CORPUS_SUFFIX}" if has_corpus and settings.only != "model" else None,
    )


def repositories(
    folder: Path, results: Generated, recipe: Recipe | None, settings: PublishSettings
) -> list[Repository]:
    """The corpus comes first, since the model's card links to it."""
    names = names_for(settings, isinstance(results, Results), bool(results.corpora))
    found = []
    if names.corpus:
        card = corpus_card(results, recipe, names, settings.corpus_license)
        shards = _shards(folder / CORPUS_FOLDER if recipe else folder, results)
        found.append(Repository("dataset", names.corpus, {CARD_FILE: card.encode(), **shards}))
    if names.model and recipe and isinstance(results, Results):
        found.append(Repository("model", names.model, *_models(folder, results, recipe, names)))
    if not found:
        raise HubError(f"{folder} made no {settings.only} to publish. Leave out `--only`.")
    return found


def _shards(root: Path, results: Generated) -> Files:
    shards: Files = {}
    for corpus in results.corpora:
        if not (files := sorted((root / corpus.config).glob(FILES))):
            raise HubError(f"{root / corpus.config} holds no Parquet files. Run its command again to restore them.")
        require_all_files(files, corpus.counts.kept)
        shards |= {f"{corpus.config}/{file.name}": file for file in files}
    return shards


def _models(folder: Path, results: Results, recipe: Recipe, names: Names) -> tuple[Files, dict[str, Files]]:
    forward, kept = results.forward, folder / FORWARD_FOLDER
    # The starting model may be gone by now, so its licence is read from the card that the run wrote.
    credit = Credit.stated_in(kept) if (kept / CARD_FILE).exists() else Credit.owed_to(forward.start)

    def files_of(system: str, model: Path) -> Files:
        return {CARD_FILE: model_card(forward, results, recipe, names, credit, system).encode(), **model_files(model)}

    main, tags = files_of(forward.chosen, kept), {}
    for system in (system for system in forward.trainings if system not in (START, CONTROL)):
        tag = system.replace(" ", "-")
        if system == forward.chosen:
            tags[tag] = main
        elif (model := folder / str(forward.models[system])).is_dir():
            tags[tag] = files_of(system, model)
        else:
            log.warning("The model of %s is no longer in %s, so it gets no tag.", system, folder)
    return main, tags
