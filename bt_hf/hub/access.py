"""Whether we may write to a repository: by the Hub's rules, and by our own on visibility and ownership."""

from dataclasses import dataclass
from typing import Any

from huggingface_hub import HfApi, RepoCard

from bt_hf.errors import HubError
from bt_hf.recipe import PublishSettings
from bt_hf.remote import LOG_IN, MissingRepoError, RepoKind, hub_errors
from bt_hf.synthesis.dataset import OUR_TAG

GIT_ATTRIBUTES = ".gitattributes"  # the Hub puts it in every new repository


@dataclass(frozen=True)
class Existing:
    private: bool
    ours: bool


def account(api: HfApi, name: str) -> dict[str, Any]:
    with hub_errors(name, "publish to"):
        return api.whoami(cache=True)


def existing(api: HfApi, kind: RepoKind, name: str, settings: PublishSettings) -> Existing | None:
    """The repository's state if it exists, or an error if the settings do not allow writing to it."""
    try:
        with hub_errors(f"the {kind} {name}", "publish"):
            info = api.model_info(name) if kind == "model" else api.dataset_info(name)
    except MissingRepoError:
        return None
    with hub_errors(f"the {kind} {name}", "write to"):
        api.auth_check(name, repo_type=kind, write=True)
    # An upload that was cut short leaves an empty repository.
    is_empty = info.siblings is not None and all(file.rfilename == GIT_ATTRIBUTES for file in info.siblings)
    found = Existing(private=bool(info.private), ours=is_empty or OUR_TAG in (info.tags or []))
    if not found.private and not settings.public:
        raise HubError(
            f"The {kind} {name} exists and is public, so this upload would be public too. "
            "Choose another name, or give `--public` (`publish.public: true`)."
        )
    if not found.ours and not settings.overwrite:
        raise HubError(
            f"The {kind} {name} exists, and bt_hf did not make it. Choose another name, or give `--overwrite` "
            "(`publish.overwrite: true`) to replace its files."
        )
    if not found.ours and found.private and settings.public:
        raise HubError(
            f"The {kind} {name} is private, and making it public would show a history that bt_hf did not make. "
            "Choose another name, or make it public yourself in its settings."
        )
    return found


def require_right_to_create(user: dict[str, Any], name: str) -> None:
    """The Hub has no way to ask this, so it is read from what the Hub says about the token."""
    owner = name.partition("/")[0].lower()
    token = user.get("auth", {}).get("accessToken", {})
    if token.get("role") == "fineGrained":
        scopes = token.get("fineGrained", {}).get("scoped", [])
        allowed = any(
            scope["entity"].get("name", "").lower() == owner and "repo.write" in scope["permissions"]
            for scope in scopes
        )
    else:
        writable = [org["name"] for org in user.get("orgs", []) if org.get("roleInOrg") != "read"]
        allowed = token.get("role") != "read" and owner in map(str.lower, [user["name"], *writable])
    if not allowed:
        raise HubError(
            f"Cannot publish to {name}: this token of {user['name']} may not create repositories under that owner. "
            f"Check the owner, or use a token with write access. {LOG_IN}"
        )


def require_valid_card(card: str, kind: RepoKind, name: str) -> None:
    """Only the Hub knows, for one, which licences it accepts."""
    try:
        with hub_errors(f"the card of {name}", "check"):
            RepoCard(card).validate(repo_type=kind)
    except ValueError as error:
        remedy = "`--corpus-license`" if kind == "dataset" else "the `license` in the run's model/README.md"
        raise HubError(f"The Hub refuses the card of {name}: {error} Check {remedy}.") from error
