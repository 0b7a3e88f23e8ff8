"""How many parameters a model has."""

from pathlib import Path

from filelock import FileLock
lazy from huggingface_hub.constants import HF_ASSETS_CACHE

from bt_hf.files import read_record, write_record
from bt_hf.models.model import Model
lazy from bt_hf.models.network import load_network  # imports transformers


def parameter_count(model: Model) -> int:
    """Only the loaded network knows which weights are tied. Loading takes seconds, so the count is cached."""
    file = Path(HF_ASSETS_CACHE) / "bt_hf" / "parameters" / f"{model.digest}.json"
    if record := read_record(file):
        return record["parameters"]
    count = load_network(model).num_parameters()
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_name("lock")):  # every rank gets here at once
        write_record(file, {"parameters": count})
    return count
