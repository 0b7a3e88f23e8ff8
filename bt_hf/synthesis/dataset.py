"""The synthetic corpus as it is shared: Parquet files that `load_dataset` reads, a folder for each config."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Features, Translation, Value
from huggingface_hub import metadata_load

from bt_hf import remote
from bt_hf.errors import CorpusError
from bt_hf.recipe import Source, languages

FORMAT = 1
MARKED_COLUMN = "training_source"
_FILE_ROWS = 1_000_000
_GROUP_ROWS = 20_000

Mark = Callable[[str, int], str]


def write_config(pairs: pa.Table, source: str, target: str, folder: Path, mark: Mark | None = None) -> None:
    """`mark` gives a source with its noise or tag, from the clean source and the row's id."""
    columns = {"id": Value("int64"), "translation": Translation([source, target]), "score": Value("float32")}
    schema = Features(columns | ({MARKED_COLUMN: Value("string")} if mark else {})).arrow_schema
    sides = {"format": FORMAT, "synthetic": source, "real": target}
    schema = schema.with_metadata(schema.metadata | {b"bt_hf": json.dumps(sides)})
    folder.mkdir(parents=True)
    for number, first in enumerate(range(0, len(pairs), _FILE_ROWS)):
        with pq.ParquetWriter(folder / f"train-{number:05}.parquet", schema, compression="zstd") as writer:
            for batch in pairs.slice(first, _FILE_ROWS).to_batches(_GROUP_ROWS):
                fields = list(schema.field("translation").type)
                translation = pa.StructArray.from_arrays([batch[f.name].cast(f.type) for f in fields], fields=fields)
                arrays = [batch["row_id"], translation, batch["score"]]
                if mark:
                    arrays.append(list(map(mark, batch[source].to_pylist(), batch["row_id"].to_pylist())))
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
                yield pa.record_batch([batch["id"], *sides, batch["score"]], names=["row_id", source, target, "score"])


def find_config(corpus: Source, source: str, target: str) -> Config:
    """The config named; or, of those whose machine-made side is `source`, the default or else the last round."""
    root = _root(corpus)
    configs = _configs(corpus, root)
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
    if corpus.path.startswith(remote.DATASET_SCHEME):
        return remote.download(corpus.path, "dataset", ["README.md", f"{corpus.config or '*'}/train-*.parquet"])
    return Path(corpus.path, "synthetic") if Path(corpus.path, "synthetic").is_dir() else Path(corpus.path)


def _default_configs(root: Path) -> list[str]:
    card = (root / "README.md").exists() and metadata_load(root / "README.md")
    return [config["config_name"] for config in (card or {}).get("configs", []) if config.get("default")]


def _configs(corpus: Source, root: Path) -> dict[str, Config]:
    configs = {}
    for first in [*root.glob("train-00000.parquet"), *sorted(root.glob("[!.]*/train-00000.parquet"))]:
        files = sorted(first.parent.glob("train-*.parquet"))
        if sides := _sides(files):
            configs[first.parent.name] = Config(files, sides["synthetic"], sides["real"])
    if not configs:
        raise CorpusError(
            f"{corpus.path} holds no corpus made by bt_hf, so which side is synthetic is unknown. `data.synthetic` "
            "takes the output of `bt-hf run` or `bt-hf generate`, as a folder or as hf://datasets/OWNER/NAME."
        )
    return configs


def _sides(files: list[Path]) -> dict[str, str] | None:
    try:
        metadata, *_ = (pq.read_schema(file).metadata or {} for file in files)
    except (pa.ArrowInvalid, OSError) as error:
        raise CorpusError(f"A Parquet file in {files[0].parent} is damaged ({error}). Copy it again.") from error
    sides = json.loads(metadata.get(b"bt_hf", "null"))
    if sides and sides["format"] > FORMAT:
        raise CorpusError(f"{files[0]} was written by a newer bt_hf. Upgrade bt_hf to read it.")
    return sides
