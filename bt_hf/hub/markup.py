"""Filling the cards' templates. Every value is escaped, unless one of the filters here has marked it up."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bt_hf.evaluation.scores import METRIC_NAMES
from bt_hf.hub.credit import HUB_PAGES
from bt_hf.hub.privacy import on_hub, served_name
from bt_hf.pipeline.results import ModelRecord
from bt_hf.recipe import SCRATCH, languages, to_yaml

# The last three would turn an address into a link.
_ACTIVE = re.compile(r"[\\`*_\[\]<>|~&$#!{}]|@|:(?=//)|(?<=www)\.", re.IGNORECASE)


class Markdown(str):
    """Text that goes into a card as it is."""


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("bt_hf.hub"),
        undefined=StrictUndefined,
        finalize=escaped,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "code": _code,
        "fenced": _fenced,
        "language": languages.english_name,
        "link": _link,
        "metric": METRIC_NAMES.__getitem__,
        "model": _model,
        "number": "{:,}".format,
        "python": lambda text: Markdown(repr(text)),
        "yaml": lambda tree: _fenced(to_yaml(tree), "yaml"),
    }
    return environment.get_template(template).render(values)


def escaped(value: Any) -> Markdown:
    if isinstance(value, Markdown):
        return value
    return Markdown(_ACTIVE.sub(r"\\\g<0>", re.sub(r"\s+", " ", str(value))))


def _code(text: str) -> Markdown:
    return Markdown(f"`{' '.join(text.replace('`', ' ').split())}`")


def _fenced(text: str, language: str) -> Markdown:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return Markdown(f"{fence}{language}\n{text.strip()}\n{fence}")


def _link(repo: str, section: str = "") -> Markdown:
    return Markdown(f"[{escaped(repo)}]({HUB_PAGES}/{section}{repo})")


def _model(record: ModelRecord) -> str:
    if found := on_hub(record.name):
        return Markdown(f"{_link(found[0])} at revision `{found[1]}`")
    if record.folder is None:
        return Markdown(f"{_code(name)} on a server") if (name := served_name(record.name)) else "a model on a server"
    return "a model trained from scratch on the real pairs" if record.name == SCRATCH else "a model in a local folder"
