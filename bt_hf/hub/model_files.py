"""A model's files as they are uploaded: without the paths that the tools which made them wrote into them."""

import json
from pathlib import Path
from typing import Any

from safetensors import safe_open

from bt_hf.errors import HubError
from bt_hf.files import read_json
from bt_hf.hub.privacy import ROOTED_PATH
from bt_hf.models.model import own_files, weight_files
from bt_hf.models.spm import ModelProto

Files = dict[str, Path | bytes]  # by path in the repository

_PATH_KEYS = ("_path", "_file", "_dir", "_spm", "vocab")
_SENTENCEPIECE_PATHS = {
    "trainer_spec": ("input", "model_prefix", "seed_sentencepieces_file"),
    "normalizer_spec": ("normalization_rule_tsv",),
    "denormalizer_spec": ("normalization_rule_tsv",),
}


def model_files(folder: Path) -> Files:
    if not weight_files(folder):
        raise HubError(f"{folder} holds no weights. Run the recipe again to restore them.")
    return {file.name: _without_paths(file) for file in own_files(folder)}


def _without_paths(file: Path) -> Path | bytes:
    if file.name.endswith("config.json"):
        return (json.dumps(_without_path_settings(read_json(file)), indent=2, ensure_ascii=False) + "\n").encode()
    if file.suffix in (".spm", ".model"):
        return _sentencepiece_without_paths(file)
    if file.suffix == ".safetensors":
        with safe_open(file, "numpy") as weights:
            if any(map(ROOTED_PATH.search, (weights.metadata() or {}).values())):
                raise HubError(f"The metadata of {file} holds a local path. Save it again with `save_pretrained`.")
    return file


def _without_path_settings(settings: Any) -> Any:
    if not isinstance(settings, dict):
        return settings
    return {
        key: value if "token" in key and not isinstance(value, str) else _without_path_settings(value)
        for key, value in settings.items()
        if not (isinstance(value, str) and (key.endswith(_PATH_KEYS) or ROOTED_PATH.match(value)))
    }


def _sentencepiece_without_paths(file: Path) -> bytes:
    model = ModelProto.FromString(file.read_bytes())
    for part, fields in _SENTENCEPIECE_PATHS.items():
        if model.HasField(part):
            for field in fields:
                getattr(model, part).ClearField(field)
    # This drops the self-test, which is made of training sentences and which the schema no longer names.
    model.DiscardUnknownFields()
    return model.SerializeToString()
