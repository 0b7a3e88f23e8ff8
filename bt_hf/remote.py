"""Names of repositories on the Hub, their files, and what to say when a request for one fails."""

import logging
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote

lazy from httpx2 import TransportError
lazy from huggingface_hub import HfApi, constants, errors, get_cached_repo_tree, snapshot_download
lazy from huggingface_hub.utils.tqdm import tqdm

from bt_hf.errors import BtHfError, HubError

DATASET_SCHEME = "hf://datasets/"
COMMIT = re.compile("[0-9a-f]{40}")
LOG_IN = "Run `hf auth login`, or set HF_TOKEN, which takes precedence."
_BAR_DELAY_SECONDS = 2
_PATIENCE_SECONDS = 10
_LONGEST_TIMEOUT = 24 * 24 * 60 * 60

RepoKind = Literal["model", "dataset"]


class MissingRepoError(HubError):
    """The repository does not exist, or is private: the Hub does not say which."""


def split_revision(name: str) -> tuple[str, str | None]:
    """`OWNER/NAME[@revision]`, with or without the dataset scheme. A revision may hold slashes, or `%2F`."""
    repo, _, revision = name.removeprefix(DATASET_SCHEME).partition("@")
    return repo, unquote(revision) or None


def pin(name: str, kind: RepoKind) -> str:
    """The name with `@commit` in place of its branch, tag or no revision. Offline, the cache says which commit."""
    repo, revision = split_revision(name)
    if repo.count("/") > 1 or COMMIT.fullmatch((revision or "").rpartition("/")[0].partition("/")[0]):
        raise HubError(
            f"{name} names a path inside a repository. Give OWNER/NAME[@revision] alone, "
            "and choose a part of a dataset with `config` and `split`."
        )
    with hub_errors(f"the {kind} {name}"):
        commit = HfApi().resolve_revision(repo, repo_type=kind, revision=revision).resolved
    return f"{name.partition('@')[0]}@{commit}"


def download(name: str, kind: RepoKind, patterns: Sequence[str]) -> Path:
    """The cache folder that holds the repository's matching files. Cached files of a commit need no network."""
    repo, commit = split_revision(pin(name, kind))
    snapshot: dict[str, Any] = {"repo_id": repo, "repo_type": kind, "revision": commit}
    with hub_errors(f"the {kind} {name}"), _without_warning("huggingface_hub._snapshot_download", "No files matched"):
        return Path(
            _unlisted_and_offline(snapshot)
            or snapshot_download(**snapshot, allow_patterns=list(patterns), tqdm_class=_late_bar())
        )


def _unlisted_and_offline(snapshot: dict[str, Any]) -> str | None:
    """Files cached without their listing, which the client would use only after long retries for that listing."""
    with suppress(errors.CachedRepoTreeNotFoundError):
        get_cached_repo_tree(**snapshot)
        return None
    try:
        HfApi().repo_info(**snapshot, timeout=_PATIENCE_SECONDS)
    except TransportError, errors.OfflineModeIsEnabled:
        with suppress(errors.LocalEntryNotFoundError):
            return str(snapshot_download(**snapshot, local_files_only=True))
        raise
    return None


def cap_timeout() -> None:
    """A mirror of the Hub may ask for a time-out of decades, and httpcore2 2.19 overflows on one of over 24 days."""
    if constants.HF_HUB_ETAG_TIMEOUT > _LONGEST_TIMEOUT:
        constants.HF_HUB_ETAG_TIMEOUT = _LONGEST_TIMEOUT
        os.environ["HF_HUB_ETAG_TIMEOUT"] = str(_LONGEST_TIMEOUT)  # for child processes


@contextmanager
def hub_errors(what: str, action: str = "get") -> Iterator[None]:
    """Turn the Hub client's errors about `what`, such as "the model OWNER/NAME", into advice."""
    cap_timeout()
    try:
        yield
    except BtHfError:
        raise
    except Exception as error:
        # The client wraps a refusal in errors of its own, most of which blame the network.
        cause: BaseException | None = error
        while cause and not (advice := _advice(cause)):
            cause = cause.__cause__
        if cause is None:
            raise
        raise (MissingRepoError if _is_missing(cause) else HubError)(f"Cannot {action} {what}: {advice}") from error


def _is_missing(error: BaseException) -> bool:
    """The client also calls a repository missing when it is gated, or when the token has expired."""
    if type(error) is not errors.RepositoryNotFoundError:
        return False
    return error.response.status_code != 401 or "authorization" not in error.response.request.headers


def _advice(error: BaseException) -> str | None:
    match error:
        case errors.GatedRepoError():
            return f"it is gated. Accept its terms on its page, and use that account's token. {LOG_IN}"
        case errors.RepositoryNotFoundError() if _is_missing(error):
            return f"there is no such repository, or it is private. Check the name, or your token. {LOG_IN}"
        case errors.RevisionNotFoundError():
            return "it has no such branch, tag or commit. Check all that follows the `@`."
        case errors.HfHubHTTPError():
            return _refusal(error.response.status_code, error.server_message)
        case errors.LocalTokenNotFoundError():
            return f"there is no Hub token. {LOG_IN}"
        case errors.HFValidationError():
            return f"that is not a repository's name. {error}"
        case errors.OfflineModeIsEnabled():
            return "that needs the Hub, and HF_HUB_OFFLINE is set. Unset it."
        case TransportError() | errors.XetDownloadError() | errors.FileMetadataError():
            return f"the Hub cannot be reached ({error}). Check the network and HF_ENDPOINT, then try again."
    return None


def _refusal(status: int, message: str | None) -> str:
    answer = f"{status}: {message}" if message else status
    if status == 401:
        return f"the Hub does not accept your token ({answer}). {LOG_IN}"
    if status == 403:
        return f"your token is not allowed to do that ({answer}). Use one that is. {LOG_IN}"
    if status == 429:
        return f"the Hub's rate limit is reached ({answer}). Try again in a few minutes; a token raises the limit."
    if status >= 500:
        return f"the Hub has a fault ({answer}). Try again later."
    return f"the Hub refused ({answer})."


@contextmanager
def _without_warning(logger: str, opening: str) -> Iterator[None]:
    def is_wanted(record: logging.LogRecord) -> bool:
        return not record.getMessage().startswith(opening)

    logging.getLogger(logger).addFilter(is_wanted)
    try:
        yield
    finally:
        logging.getLogger(logger).removeFilter(is_wanted)


def _late_bar() -> Any:
    """The client's bar, shown only once a download has taken a while."""
    due = time.monotonic() + _BAR_DELAY_SECONDS

    class LateBar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{"disable": None} | options | {"leave": False, "delay": _BAR_DELAY_SECONDS})

        def display(self, *args: Any, **options: Any) -> Any:
            # The client calls `refresh`, which ignores `delay`.
            return time.monotonic() >= due and super().display(*args, **options)

    return LateBar
