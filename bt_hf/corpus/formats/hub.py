"""Datasets on the Hugging Face Hub, streamed, so that only what is read is downloaded."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

lazy from datasets import get_dataset_config_names, load_dataset
lazy from datasets.exceptions import DatasetsError

from bt_hf.corpus.columns import match_codes
from bt_hf.corpus.files import Row
from bt_hf.corpus.formats import records
from bt_hf.errors import CorpusError
from bt_hf.recipe.languages import same_language
from bt_hf.recipe.sources import Source
from bt_hf.remote import DATASET_SCHEME, download, hub_errors, split_revision

_ADDRESS = re.compile(rf"{DATASET_SCHEME}[\w.-]+/[\w.-]+(@.+)?")
_ROWS_AT_ONCE = 1000


def is_dataset(source: Source) -> bool:
    return source.path.startswith("hf://")


def read(source: Source, languages: Sequence[str]) -> Iterator[Row]:
    if not _ADDRESS.fullmatch(source.path):
        raise CorpusError(
            f"{source.path} is not of the form hf://datasets/OWNER/NAME[@revision]. "
            "Choose a part of a dataset with `config` and `split`."
        )
    name, revision = split_revision(source.path)
    try:
        with hub_errors(f"the dataset {name}"):
            dataset = _open(name, revision, source, languages)
            tables = dataset.with_format("arrow").iter(_ROWS_AT_ONCE)
            rows = (record for table in tables for record in table.to_pylist())
            yield from records.read(rows, languages, source, source.path)
    # datasets reports a wrong config as ValueError, and a dataset made by a script as RuntimeError.
    except (DatasetsError, OSError, ValueError, RuntimeError) as error:
        if not isinstance(error, ValueError):  # it also reports any refusal by the Hub as missing files
            download(source.path, "dataset", ["README.md"])
        raise CorpusError(f"Cannot read {source.path}: {error}") from error


def _open(name: str, revision: str | None, source: Source, languages: Sequence[str]) -> Any:
    config = source.config or _config_for(get_dataset_config_names(name, revision=revision), source, languages)
    splits = load_dataset(name, config, revision=revision, streaming=True)
    split = source.split or (next(iter(splits)) if len(splits) == 1 else "train")
    if split not in splits:
        raise CorpusError(f"{source.path} has no split `{split}`. Set `split` to one of {', '.join(splits)}.")
    return splits[split]


def _config_for(configs: list[str], source: Source, languages: Sequence[str]) -> str | None:
    """The config named after the languages, as `de` or `de-en` is. None leaves it to the dataset."""
    if len(configs) < 2 or "default" in configs:
        return None
    if len(languages) == 1:
        # `de-en` would pass for a code, so only configs without a hyphen are taken for languages.
        single = [config for config in configs if "-" not in config]
        fits = match_codes(single, languages, Source(path=source.path), f"the configs of {source.path}")
    else:
        orders = (languages, languages[::-1])
        fits = [config for order in orders for config in configs if _names_pair(config, order)]
    if not any(fits):
        shown = ", ".join(configs[:20]) + (", ..." if len(configs) > 20 else "")
        raise CorpusError(f"{source.path} has several configs. Set `config` to one of {shown}.")
    return fits[0]


def _names_pair(config: str, languages: Sequence[str]) -> bool:
    parts = config.split("-")
    return len(parts) == 2 and all(map(same_language, parts, languages, strict=True))
