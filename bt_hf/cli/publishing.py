"""`bt-hf publish`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from bt_hf.errors import HubError
lazy from bt_hf.api import publishing
lazy from bt_hf.api.publishing import Published
lazy from bt_hf.files import write_text
lazy from bt_hf.hub.contents import Repository


def publish(
    folder: Annotated[Path, Argument(metavar="RUN", help="The output folder of `run` or `generate`.")],
    to: Annotated[str, Option(metavar="OWNER/NAME", help="The model's name. The corpus is OWNER/NAME-synthetic.")],
    public: Annotated[bool, Option("--public", help="Let everyone see it. Default: private.")] = False,
    only: Annotated[str | None, Option(metavar="model|corpus", help="Publish one of the two.")] = None,
    corpus_license: Annotated[str | None, Option(metavar="ID", help="The corpus's licence, such as cc-by-4.0.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a repository that bt_hf did not make.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List the files and show the cards. Upload nothing.")] = False,
    cards: Annotated[Path | None, Option(metavar="FOLDER", help="Save the cards as model.md and dataset.md.")] = None,
) -> None:
    """Upload a run's model and corpus to the Hub."""
    options: dict[str, Any] = {"public": public, "only": only, "corpus_license": corpus_license, "overwrite": overwrite}
    published = publishing.publish(folder, to, dry_run=dry_run, **options)
    for repo in published.repos:
        if cards:
            _save_card(repo, cards)
        elif dry_run:
            typer.echo(f"==> The card of the {repo.kind} {repo.name}\n\n{repo.card}")
    typer.echo(outcome(published))


def outcome(published: Published) -> str:
    visibility = "public" if published.public else "private"
    if published.uploaded:
        return "\n".join(f"Published the {visibility} {repo.kind} {repo.url}" for repo in published.repos)
    listings = [f"Would publish the {visibility} {repo.kind} {repo.name}\n{_listing(repo)}" for repo in published.repos]
    return "\n\n".join([*listings, "Nothing was uploaded."])


def _listing(repo: Repository) -> str:
    lines = []
    for tag, files in [(None, repo.files), *repo.tags.items()]:
        if tag:
            lines.append(f"  tag {tag}: the same files" if files is repo.files else f"  tag {tag}")
        if not tag or files is not repo.files:
            sizes = {
                path: len(file) if isinstance(file, bytes) else file.stat().st_size for path, file in files.items()
            }
            lines += [f"  {size:>15,}  {path}" for path, size in sizes.items()]
    return "\n".join(lines)


def _save_card(repo: Repository, folder: Path) -> None:
    try:
        write_text(folder / f"{repo.kind}.md", repo.card)
    except OSError as error:
        raise HubError(f"Cannot save the cards in {folder}: {error.strerror}. Choose another folder.") from error
