"""A model's files as they are uploaded: without the paths that the tools which made them wrote into them."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from safetensors import safe_open

from bt_hf.errors import HubError
from bt_hf.files import read_json
from bt_hf.hub.privacy import ROOTED_PATH
from bt_hf.models.model import own_files, weight_files

Files = dict[str, Path | bytes]  # by path in the repository

_PATH_KEYS = ("_path", "_file", "_dir", "_spm", "vocab")
# By field number in a SentencePiece model: the trainer's input, model prefix and seed file; the normaliser's and
# the denormaliser's rule file; and the self-test, which is made of training sentences. None drops a field.
_SENTENCEPIECE_PATHS: Mapping[int, Any] = {2: {1: None, 2: None, 54: None}, 3: {6: None}, 4: None, 5: {6: None}}
_SIZED = 2  # the wire type of a string or a message
_FIXED_SIZES = {1: 8, 5: 4}


def model_files(folder: Path) -> Files:
    if not weight_files(folder):
        raise HubError(f"{folder} holds no weights. Run the recipe again to restore them.")
    return {file.name: _without_paths(file) for file in own_files(folder)}


def _without_paths(file: Path) -> Path | bytes:
    if file.name.endswith("config.json"):
        return (json.dumps(_without_path_settings(read_json(file)), indent=2, ensure_ascii=False) + "\n").encode()
    if file.suffix in (".spm", ".model"):
        return _without_fields(file.read_bytes(), _SENTENCEPIECE_PATHS)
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


def _without_fields(message: bytes, unwanted: Mapping[int, Any]) -> bytes:
    """Edit a protobuf message directly, which spares every user the protobuf package."""
    kept = []
    for key, content, whole in _fields(message):
        number = key >> 3
        if number not in unwanted:
            kept.append(whole)
        elif unwanted[number]:
            inner = _without_fields(content, unwanted[number])
            kept += [_as_varint(key), _as_varint(len(inner)), inner]
    return b"".join(kept)


def _fields(message: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    start = 0
    while start < len(message):
        key, at = _read_varint(message, start)
        if key & 7 in _FIXED_SIZES:
            end = at + _FIXED_SIZES[key & 7]
        else:
            value, at = _read_varint(message, at)
            end = at + value if key & 7 == _SIZED else at
        yield key, message[at:end], message[start:end]
        start = end


def _read_varint(message: bytes, start: int) -> tuple[int, int]:
    end = start + 1
    while message[end - 1] & 0x80:
        end += 1
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(message[start:end])), end


def _as_varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _as_varint(value >> 7)
