"""Making a repository on the Hub hold what we mean it to. Every step can be repeated."""

import logging
import re
from fnmatch import fnmatch

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi

from bt_hf.errors import HubError
from bt_hf.hub import access
from bt_hf.hub.contents import Repository
from bt_hf.hub.model_files import Files
from bt_hf.models.model import CONFIG_PATTERNS, TOKENIZER_PATTERNS, WEIGHT_PATTERNS
from bt_hf.recipe import PublishSettings
from bt_hf.remote import hub_errors
from bt_hf.synthesis.dataset import FILES

log = logging.getLogger(__name__)

_OUR_FILES = {"model": [*CONFIG_PATTERNS, *TOKENIZER_PATTERNS, *WEIGHT_PATTERNS], "dataset": [f"*/{FILES}"]}
_ROUND_TAG = re.compile(r"round-\d+")


def upload(repositories: list[Repository], settings: PublishSettings) -> None:
    """Nothing is written until every repository has passed its checks."""
    api = HfApi(library_name="bt_hf")
    access.account(api, repositories[0].name)
    for repo in repositories:
        access.existing(api, repo.kind, repo.name, settings)
        access.require_valid_card(repo.card, repo.kind, repo.name)
    for repo in repositories:
        log.info("Uploading the %s to %s", repo.kind, repo.url)
        try:
            with hub_errors(f"the {repo.kind} {repo.name}", "publish"):
                _upload(api, repo, settings)
        # The client reports a failed transfer, by LFS or Xet, as any of these.
        except (RuntimeError, ValueError, OSError) as error:
            raise HubError(f"The upload of {repo.name} failed: {error} It is safe to publish again.") from error


def _upload(api: HfApi, repo: Repository, settings: PublishSettings) -> None:
    api.create_repo(repo.name, repo_type=repo.kind, private=not settings.public, exist_ok=True)
    # Asked again, because the client says nothing if the repository has appeared meanwhile, or is public.
    if not (found := access.existing(api, repo.kind, repo.name, settings)):
        raise HubError(f"The Hub made {repo.name}, but does not show it to this token. Give the token read access.")
    main = _commit(api, repo, repo.files, "main", _OUR_FILES[repo.kind] if found.ours else ["*"])
    commits = {tag: main if files is repo.files else _commit_aside(api, repo, tag) for tag, files in repo.tags.items()}
    if repo.kind == "model":
        _set_round_tags(api, repo.name, commits)
    if settings.public and found.private:
        log.info("Making %s public, with its history", repo.name)
        api.update_repo_settings(repo.name, repo_type=repo.kind, private=False)


def _commit(api: HfApi, repo: Repository, files: Files, branch: str, replaced: list[str]) -> str:
    """One commit adds the files and deletes stale ones, so that no reader sees a mix. With no change there is none."""
    present = api.list_repo_files(repo.name, repo_type=repo.kind, revision=branch)
    stale = [
        path
        for path in present
        if path not in (*files, access.GIT_ATTRIBUTES) and any(fnmatch(path, pattern) for pattern in replaced)
    ]
    operations: list[CommitOperation] = [
        *map(CommitOperationAdd, files, files.values(), strict=True),
        *map(CommitOperationDelete, stale),
    ]
    return api.create_commit(
        repo.name, operations, repo_type=repo.kind, revision=branch, commit_message="Publish with bt_hf"
    ).oid


def _commit_aside(api: HfApi, repo: Repository, tag: str) -> str:
    """A round that was not kept gets a branch, so that `main` is the kept model even if the upload stops here."""
    branch = f"candidate-{tag}"
    api.create_branch(repo.name, branch=branch, repo_type=repo.kind, exist_ok=True)
    return _commit(api, repo, repo.tags[tag], branch, _OUR_FILES[repo.kind])


def _set_round_tags(api: HfApi, name: str, commits: dict[str, str]) -> None:
    """The Hub cannot move a tag, so one left by an earlier upload is deleted first."""
    tagged = [ref.name for ref in api.list_repo_refs(name).tags if _ROUND_TAG.fullmatch(ref.name)]
    for tag in tagged:
        # A ref's own target may be the tag object, and not its commit.
        if api.repo_info(name, revision=tag).sha != commits.get(tag):
            api.delete_tag(name, tag=tag)
    for tag, commit in commits.items():
        api.create_tag(name, tag=tag, revision=commit, exist_ok=True)
