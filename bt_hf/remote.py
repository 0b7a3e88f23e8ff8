"""Names of repositories on the Hub, and what to say when a request for one fails."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from bt_hf.errors import HubError

DATASET_SCHEME = "hf://datasets/"

RepoKind = Literal["model", "dataset"]


class MissingRepoError(HubError):
    """The repository does not exist, or is private."""


@contextmanager
def hub_errors(what: str) -> Iterator[None]:
    """Turn the Hub client's errors about `what`, such as "the model OWNER/NAME", into advice."""
    from huggingface_hub import errors

    try:
        yield
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise MissingRepoError(f"Cannot find {what}.") from error
    except (errors.HfHubHTTPError, errors.OfflineModeIsEnabled, errors.LocalEntryNotFoundError) as error:
        raise HubError(f"Cannot get {what}: {error}") from error


def split_revision(name: str) -> tuple[str, str | None]:
    """`OWNER/NAME[@revision]`, with or without the dataset scheme, as the repository and the revision."""
    repo, _, revision = name.removeprefix(DATASET_SCHEME).partition("@")
    return repo, revision or None


def pin(name: str, kind: RepoKind) -> str:
    """The name with `@commit` in place of its branch, tag or no revision."""
    _, revision = split_revision(name)
    if revision and re.fullmatch("[0-9a-f]{40}", revision):
        return name
    return f"{name.partition('@')[0]}@{download(name, kind, ['README.md', 'config.json']).name}"


def download(name: str, kind: RepoKind, patterns: Sequence[str]) -> Path:
    """The cache folder that holds the repository's matching files. Cached files need no network."""
    from huggingface_hub import snapshot_download

    repo, revision = split_revision(name)
    with hub_errors(f"the {kind} {name}"):
        return Path(snapshot_download(repo, repo_type=kind, revision=revision, allow_patterns=list(patterns)))
