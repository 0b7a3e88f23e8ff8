"""A pretrained decoder-only language model on disk. It imports torch only when it is used."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
lazy import torch
lazy from torch.nn.utils.rnn import pad_sequence
lazy from transformers import AutoModelForCausalLM, AutoTokenizer

from bt_hf import remote
from bt_hf.errors import ModelError
from bt_hf.files import digest_of_files, read_json
from bt_hf.models.model import CONFIG_PATTERNS, TOKENIZER_PATTERNS, matching, own_files
from bt_hf.models.resolving import Pin, download_weights, local_folder
lazy from bt_hf.models.network import quietly

_WINDOW, _BATCH = 256, 8  # tokens and lines: the logits must fit in memory
_NO_LABEL = -100
_FURTHER_FILES = ("tokenizer.model", "chat_template.jinja")


@dataclass(frozen=True)
class CausalModel:
    name: str  # a folder, or a Hub id with its commit
    folder: Path

    @classmethod
    def resolve(cls, name: str, pin: Pin = remote.pin) -> CausalModel:
        """Loads the model once, so that a fault in its files shows before any long work."""
        folder = local_folder(name)
        if not folder:
            name = pin(name, "model")
            folder = remote.download(
                name, "model", [*CONFIG_PATTERNS, *TOKENIZER_PATTERNS, *_FURTHER_FILES, "README.md"]
            )
        if not is_causal(folder):
            raise ModelError(f"{name} is not a causal language model. Name one, such as openai-community/gpt2.")
        if not local_folder(name):
            download_weights(name, folder)
        model = cls(name, folder)
        model.load_network("auto")  # in their own precision, the weights are mapped and not read
        if not model.tokenizer.encode("a", add_special_tokens=False):
            raise ModelError(f"{name} has no tokenizer. Save one there with `save_pretrained`.")
        return model

    @cached_property
    def digest(self) -> str:
        return digest_of_files([*own_files(self.folder), *matching(self.folder, *_FURTHER_FILES)])

    @cached_property
    def tokenizer(self) -> Any:
        return self._loaded(AutoTokenizer)

    def load_network(self, dtype: str = "float32") -> Any:
        network, report = self._loaded(AutoModelForCausalLM, dtype=dtype, output_loading_info=True)
        if missing := sorted(report["missing_keys"]):
            raise ModelError(f"{self.name} lacks {len(missing)} weights, such as {missing[0]}. Copy it again.")
        return network.requires_grad_(False)

    def log_probability(self, lines: Sequence[str], gpu: int | None = None) -> float:
        """Of each line by itself, with its line break."""
        device = torch.device("cpu" if gpu is None else f"cuda:{gpu}")
        network, tokenizer = self.load_network().to(device), self.tokenizer
        start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        size = min(_WINDOW, getattr(network.config, "max_position_embeddings", _WINDOW))
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        encoded = ([start, *ids] for ids in tokenizer([f"{line}\n" for line in lines], **options)["input_ids"])
        windows = [torch.tensor(ids[at : at + size + 1]) for ids in encoded for at in range(0, len(ids) - 1, size)]
        windows.sort(key=len)
        total = 0.0
        for at in range(0, len(windows), _BATCH):
            # Padding comes last, so no real token sees it.
            ids = pad_sequence(windows[at : at + _BATCH], batch_first=True, padding_value=_NO_LABEL).to(device)
            logits = network(ids[:, :-1].clamp(min=0), use_cache=False).logits.flatten(0, 1)
            total -= torch.nn.functional.cross_entropy(logits, ids[:, 1:].flatten(), reduction="sum").item()
        return total

    def _loaded(self, loader: Any, **options: Any) -> Any:
        try:
            with quietly():
                return loader.from_pretrained(self.folder, trust_remote_code=False, **options)
        except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
            raise ModelError(f"Cannot load the language model {self.name}: {error}") from error


def is_causal(folder: Path) -> bool:
    """transformers would load BERT or XLNet as a causal model too, and let it see the words that it predicts."""
    try:
        config = read_json(folder / "config.json")
    except OSError, ValueError:
        return False
    endings: tuple[str, ...] = ("ForCausalLM", "LMHeadModel")
    if "text_config" in config and not config.get("is_encoder_decoder"):  # it reads images too, as Gemma 3 does
        endings += ("ForConditionalGeneration",)
    return any(kind.endswith(endings) and not kind.startswith("XL") for kind in config.get("architectures") or [])
