"""What JSON Lines, Parquet and Hub datasets share: records with named fields, perhaps nested."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from bt_hf.corpus.columns import match_names, missing_columns
from bt_hf.corpus.files import Row
from bt_hf.errors import CorpusError
from bt_hf.recipe.sources import Source

Record = dict[str, Any]
_SAMPLE_RECORDS = 100


def read(records: Iterable[Record], languages: Sequence[str], source: Source, where: str) -> Iterator[Row]:
    flat = map(_flatten, records)
    sample = list(islice(flat, _SAMPLE_RECORDS))
    if not sample:
        return
    fields = _choose_fields(list(dict.fromkeys(chain.from_iterable(sample))), languages, source, where)
    for number, record in enumerate(chain(sample, flat), 1):
        if record and not any(field in record for field in fields):
            raise CorpusError(
                f"{where}, record {number:,} has {', '.join(record)} but not {' or '.join(fields)}. "
                "Give every record the same keys."
            )
        yield [_as_text(record.get(field), field, where, number) for field in fields]


def _choose_fields(names: list[str], languages: Sequence[str], source: Source, where: str) -> list[str]:
    # A `translation` object outranks other fields, such as an `id` that is not Indonesian.
    for prefix in ("translation.", ""):
        offered = [name for name in names if name.startswith(prefix)]
        found = match_names([name.removeprefix(prefix) for name in offered], languages, source, where)
        if None not in found:
            return [offered[index] for index in found if index is not None]
    raise missing_columns(where, names, languages)


def _flatten(record: Record) -> Record:
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict):
            if isinstance(value.get("language"), list):  # datasets' TranslationVariableLanguages
                value = dict(zip(value["language"], value.get("translation") or [], strict=False))
            flat |= {f"{key}.{inner}": text for inner, text in value.items()}
        elif value is None and key == "translation":
            continue
        else:
            flat[key] = value
    return flat


def _as_text(value: Any, field: str, where: str, number: int) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:  # pandas writes a missing value as NaN
        return ""
    if isinstance(value, int | float):
        return str(value)
    raise CorpusError(
        f"{where}, record {number:,}: `{field}` holds a {type(value).__name__}, not text. "
        "Set `columns` to the field with the text."
    )
