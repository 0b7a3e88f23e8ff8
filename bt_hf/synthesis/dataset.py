"""The synthetic corpus as it is shared: Parquet files that `load_dataset` reads, a folder for each config."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from huggingface_hub import metadata_load
lazy from datasets import Features, Translation, Value  # `publish` and `report` do without it

from bt_hf import remote
from bt_hf.corpus.reading import ROW_ID
from bt_hf.corpus.shards import Text
from bt_hf.errors import CorpusError
from bt_hf.recipe import Source, languages

FORMAT = 1
OUR_TAG = "bt_hf"  # in the card of each repository that we make
FILES = "train-*.parquet"
MARKED_COLUMN = "training_source"
_FILE_ROWS = 1_000_000
_GROUP_ROWS = 20_000

Mark = Callable[[str, str], str]


def write_config(pairs: Text, source: str, target: str, folder: Path, mark: Mark | None = None) -> None:
    """`mark` gives a source with its noise or tag, from the clean source and its target."""
    columns = {"id": Value("int64"), "translation": Translation([source, target]), "score": Value("float32")}
    schema = Features(columns | ({MARKED_COLUMN: Value("string")} if mark else {})).arrow_schema
    sides = {"format": FORMAT, "synthetic": source, "real": target, "rows": len(pairs)}
    schema = schema.with_metadata(schema.metadata | {b"bt_hf": json.dumps(sides)})
    lines = [pc.add(shard.read()[ROW_ID], shard.origin.lines_before) for shard in pairs.shards]
    table = pairs.table.append_column("line_number", pa.chunked_array([c for part in lines for c in part.chunks]))
    fields = list(schema.field("translation").type)
    folder.mkdir(parents=True)
    for number, first in enumerate(range(0, len(table), _FILE_ROWS)):
        with pq.ParquetWriter(folder / f"train-{number:05}.parquet", schema, compression="zstd") as writer:
            for start in range(first, min(first + _FILE_ROWS, len(table)), _GROUP_ROWS):
                batch = pa.concat_batches(table.slice(start, _GROUP_ROWS).to_batches())
                translation = pa.StructArray.from_arrays([batch[f.name].cast(f.type) for f in fields], fields=fields)
                arrays = [batch["line_number"], translation, batch["score"]]
                if mark:
                    arrays.append(list(map(mark, batch[source].to_pylist(), batch[target].to_pylist(), strict=True)))
                writer.write_batch(pa.record_batch(arrays, schema=schema))


@dataclass(frozen=True)
class Config:
    """One config of a corpus generated earlier."""

    files: list[Path]
    synthetic: str
    real: str

    @property
    def name(self) -> str:
        return self.files[0].parent.name

    def read(self, source: str, target: str) -> Iterator[pa.RecordBatch]:
        """The pairs, with the languages named as this recipe names them."""
        for file in self.files:
            for batch in pq.ParquetFile(file).iter_batches(_GROUP_ROWS, columns=["id", "translation", "score"]):
                sides = batch["translation"].field(self.synthetic), batch["translation"].field(self.real)
                yield pa.record_batch([batch["id"], *sides, batch["score"]], names=[ROW_ID, source, target, "score"])


def find_config(corpus: Source, source: str, target: str) -> Config | None:
    """The config named; or, of those whose machine-made side is `source`, the default or else the last round.

    None for pairs that bt_hf did not make.
    """
    root = _root(corpus)
    if not (configs := _configs(root)):
        return None
    if corpus.config:
        if corpus.config not in configs:
            raise CorpusError(f"{corpus.path} has no config `{corpus.config}`. It has {', '.join(configs)}.")
        configs = {corpus.config: configs[corpus.config]}
    fitting = [
        config
        for config in configs.values()
        if languages.same_language(config.synthetic, source) and languages.same_language(config.real, target)
    ]
    if not fitting:
        held = " and ".join(dict.fromkeys(f"machine-made {c.synthetic} with real {c.real}" for c in configs.values()))
        raise CorpusError(
            f"{corpus.path} holds {held}. Training {source} to {target} needs machine-made {source} with real "
            f"{target}: a machine-made target would teach the model another model's mistakes."
        )
    return max(fitting, key=lambda config: (config.name in _default_configs(root), len(config.name), config.name))


def _root(corpus: Source) -> Path:
    if not corpus.path.startswith(remote.DATASET_SCHEME):
        return Path(corpus.path, "synthetic") if Path(corpus.path, "synthetic").is_dir() else Path(corpus.path)
    root = remote.download(corpus.path, "dataset", ["README.md"])
    if OUR_TAG in (_card(root).get("tags") or []):  # any other dataset is streamed
        remote.download(corpus.path, "dataset", [f"{corpus.config or '*'}/{FILES}"])
    return root


def _card(root: Path) -> dict[str, Any]:
    return ((root / "README.md").is_file() and metadata_load(root / "README.md")) or {}


def _default_configs(root: Path) -> list[str]:
    return [config["config_name"] for config in _card(root).get("configs", []) if config.get("default")]


def _configs(root: Path) -> dict[str, Config]:
    if root.suffix == ".parquet" and root.is_file():
        groups = [[root]]
    else:
        groups = [sorted(folder.glob(FILES)) for folder in (root, *sorted(root.glob("[!.]*/")))]
    configs = {}
    for files in filter(None, groups):
        if sides := _sides(files):
            if files != [root]:
                require_all_files(files, sides.get("rows"))
            configs[files[0].parent.name] = Config(files, sides["synthetic"], sides["real"])
    return configs


def require_all_files(files: list[Path], rows: int | None) -> None:
    """Corpora of the first release do not state their rows, so only a gap among their files shows a loss."""
    found = sum(_metadata(file).num_rows for file in files)
    if files[-1].name != f"train-{len(files) - 1:05}.parquet" or rows not in (None, found):
        raise CorpusError(
            f"{files[0].parent} lacks some of its Parquet files. Copy it again, or run the command that made it again."
        )


def _metadata(file: Path) -> pq.FileMetaData:
    try:
        return pq.read_metadata(file)
    except (pa.ArrowInvalid, OSError) as error:
        raise CorpusError(f"{file} is damaged ({error}). Copy it again.") from error


def _sides(files: list[Path]) -> dict[str, Any] | None:
    """None unless bt_hf wrote the files, and they still have its columns."""
    schema = _metadata(files[0]).schema.to_arrow_schema()
    sides = json.loads((schema.metadata or {}).get(b"bt_hf", "null"))
    if sides and sides["format"] > FORMAT:
        raise CorpusError(f"{files[0]} was written by a newer bt_hf. Upgrade bt_hf to read it.")
    return sides if {"id", "translation", "score"} <= set(schema.names) else None
