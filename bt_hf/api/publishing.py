"""`bt-hf publish`."""

import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

lazy from huggingface_hub import HfApi

from bt_hf.errors import HubError
from bt_hf.recipe import PublishSettings, load_recipe, validate
from bt_hf.recipe.publishing import Part
lazy from bt_hf.hub import access
lazy from bt_hf.hub.contents import Repository, names_for, repositories
lazy from bt_hf.hub.uploading import upload
lazy from bt_hf.pipeline.folder import claimed_again
lazy from bt_hf.pipeline.layout import RECIPE_FILE, output_of
lazy from bt_hf.pipeline.results import Generated, Results
lazy from bt_hf.pipeline.status import holds_only_studies, status


@dataclass(frozen=True)
class Published:
    repos: list[Repository]  # each has a `kind`, `name`, `url`, `card`, `files` and `tags`
    public: bool
    uploaded: bool  # false after a dry run


def publish(
    run: str | os.PathLike[str],
    to: str,
    *,
    public: bool = False,
    only: Part | None = None,
    corpus_license: str | None = None,
    overwrite: bool = False,
    dry_run: bool = False,
) -> Published:
    """Upload the model in the output folder of `run` to OWNER/NAME, and the corpus to OWNER/NAME-synthetic.

    The folder may also be that of `generate`. A dry run needs no network and no token.
    """
    given = {"to": to or "", "public": public, "only": only, "corpus_license": corpus_license, "overwrite": overwrite}
    settings, folder = validate(PublishSettings, given, "publish"), Path(run)

    results = _finished_results(folder)
    with nullcontext() if dry_run else _kept_still(folder):
        recipe = load_recipe(folder / RECIPE_FILE) if isinstance(results, Results) else None
        repos = repositories(folder, results, recipe, settings)
        if not dry_run:
            upload(repos, settings)
    return Published(repos, settings.public, uploaded=not dry_run)


def check_before_run(settings: PublishSettings) -> None:
    """Refuse now, without writing to the Hub, what would be refused when the run has finished."""
    api, names = HfApi(library_name="bt_hf"), names_for(settings)
    user = access.account(api, str(settings.to))
    if names.model and not access.existing(api, "model", names.model, settings):
        access.require_right_to_create(user, names.model)
    if names.corpus and not access.existing(api, "dataset", names.corpus, settings):
        access.require_right_to_create(user, names.corpus)
    if names.corpus and settings.corpus_license:
        access.require_valid_card(f"---\nlicense: '{settings.corpus_license}'\n---\n", "dataset", names.corpus)


def _finished_results(folder: Path) -> Generated:
    found = status(folder)
    if output_of(folder) != folder or holds_only_studies(folder):
        raise HubError(
            f"A study has no model to publish. `bt-hf run` its winner.yaml, then publish {output_of(folder)}."
        )
    if found.state == "running":
        raise HubError(f"A launch is at work in {folder}. Publish when it has finished.")
    if not found.results:
        raise HubError(f"{folder} is not finished. Run its command again to finish it, then publish.")
    return found.results


def _kept_still(folder: Path) -> AbstractContextManager[object]:
    """Keep launches out, which would replace files during the upload. A folder that we may only read has no lock."""
    return claimed_again(folder) if os.access(folder, os.W_OK) else nullcontext()
