"""The licence and attribution that a model inherits."""

import logging
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from huggingface_hub import metadata_load
from yaml import YAMLError

from bt_hf.hub.privacy import on_hub
from bt_hf.pipeline.results import ModelRecord
from bt_hf.recipe.publishing import LICENSE_ID, REPO_ID

log = logging.getLogger(__name__)

CARD_FILE = "README.md"
HUB_PAGES = "https://huggingface.co"
_LINK = re.compile(r"https?://[\w.~:/?#@!$&*+,;=%-]+", re.ASCII)
_MODEL_ID = re.compile(rf"{REPO_ID.pattern}|\w[\w-]*", re.ASCII)


@dataclass(frozen=True)
class Credit:
    """Its fields are named as in a card's metadata."""

    base_model: list[str] = field(default_factory=list)
    license: list[str] = field(default_factory=list)
    license_name: str | None = None
    license_link: str | None = None

    @classmethod
    def owed_to(cls, start: ModelRecord) -> Self:
        """A local model has no name to cite, so it passes on the credit that its own card gives."""
        assert start.folder, "a model that is trained has files"
        if not (found := on_hub(start.name)):
            return cls.stated_in(Path(start.folder))
        repo, commit = found
        return replace(cls.stated_in(Path(start.folder), f"{HUB_PAGES}/{repo}/blob/{commit}/"), base_model=[repo])

    @classmethod
    def stated_in(cls, folder: Path, page: str = "") -> Self:
        """Only well-formed values are taken, since anyone may have written the card."""
        metadata = _metadata(folder / CARD_FILE)
        link = str(metadata.get("license_link") or "")
        link = page + link if re.fullmatch(r"\w[\w.-]*", link) else link
        return cls(
            base_model=_matching(metadata.get("base_model"), _MODEL_ID),
            license=_license_ids(metadata.get("license")),
            license_name=next(iter(_license_ids(metadata.get("license_name"))), None),
            license_link=link if _LINK.fullmatch(link) else None,
        )


def _metadata(card: Path) -> dict[str, Any]:
    try:
        return metadata_load(card) or {}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, YAMLError) as error:
        log.warning("Cannot read the licence in %s, so ours names none: %s", card, error)
        return {}


def _license_ids(given: Any) -> list[str]:
    return [name.lower() for name in _matching(given, re.compile(LICENSE_ID.pattern, re.IGNORECASE | re.ASCII))]


def _matching(given: Any, pattern: re.Pattern[str]) -> list[str]:
    listed = given if isinstance(given, list) else [given]
    return [item for item in listed if isinstance(item, str) and pattern.fullmatch(item)]
