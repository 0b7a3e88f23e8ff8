"""A translation model on disk, with the direction in which we use it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from bt_hf.errors import ModelError
from bt_hf.files import digest_of_files, read_json
from bt_hf.models.directions import Request
from bt_hf.models.marian import MarianTokenizer
from bt_hf.models.tokenizer import Tokenizer
from bt_hf.models.transformers_tokenizer import TransformersTokenizer

WEIGHT_PATTERNS = ("model*.safetensors*", "pytorch_model*.bin*")  # in order of preference
TOKENIZER_PATTERNS = (
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.json", "target_vocab.json", "vocab.txt", "merges.txt"),
    *("source.spm", "target.spm", "spiece.model", "sentencepiece.bpe.model"),
)
CONFIG_PATTERNS = ("config.json", "generation_config.json")
DEEP_FUSION = "deep_fusion"  # in the config, and among the weights, of a model that has a language model fused in


@dataclass(frozen=True)
class Model:
    name: str  # a folder, or a Hub id with its commit
    folder: Path
    source: str
    target: str
    tokenizer: Tokenizer

    @classmethod
    def open(
        cls,
        name: str,
        folder: Path,
        source: str,
        target: str,
        prefix: str | None = None,
        new_languages: Sequence[str] = (),
    ) -> Model:
        """Read everything but the weights."""
        try:
            config = read_json(folder / "config.json")
            if config.get("is_encoder_decoder") is False or not _has_decoder(config):
                raise ModelError("it is not an encoder-decoder model.")
            kind = MarianTokenizer if config["model_type"] == "marian" else TransformersTokenizer
            return cls(
                name, folder, source, target, kind(folder, config, Request(source, target, prefix, new_languages))
            )
        except ModelError as error:
            raise ModelError(f"Cannot translate {source} to {target} with {name}: {error}") from None
        except (OSError, ValueError, KeyError, RuntimeError) as error:
            raise ModelError(
                f"{name} is not a whole transformers model ({type(error).__name__}: {error}). "
                "Save both the model and its tokenizer there with `save_pretrained`."
            ) from error

    def trained_into(self, folder: Path, name: str) -> Model:
        """A descendant of this model, whose vocabulary may have grown."""
        return Model.open(name, folder, self.source, self.target, self.tokenizer.prefix)

    def with_weights(self, folder: Path) -> Model:
        """A checkpoint of this model, which has no tokenizer files of its own."""
        return replace(self, folder=folder)

    @property
    def lacks(self) -> list[str]:
        """Those of its two languages that it was opened to learn, and does not declare."""
        return self.tokenizer.lacks

    @cached_property
    def config(self) -> dict[str, Any]:
        return read_json(self.folder / "config.json")

    @property
    def dropout_key(self) -> str:
        return "dropout_rate" if "dropout_rate" in self.config else "dropout"

    @cached_property
    def digest(self) -> str:
        return digest_of_files(own_files(self.folder))

    @cached_property
    def tokenizer_identity(self) -> list[Any]:
        return [digest_of_files(matching(self.folder, *TOKENIZER_PATTERNS)), self.tokenizer.max_tokens, self.source]

    @property
    def identity(self) -> list[Any]:
        """All that decides the model's output, for the key of a stage."""
        return [self.digest, self.tokenizer.head, self.tokenizer.tail, self.tokenizer.start]


def matching(folder: Path, *patterns: str) -> list[Path]:
    return sorted({file for pattern in patterns for file in folder.glob(pattern)})


def weight_files(folder: Path) -> list[Path]:
    return next(filter(None, (matching(folder, pattern) for pattern in WEIGHT_PATTERNS)), [])


def own_files(folder: Path) -> list[Path]:
    """What plain transformers needs to load the model, and nothing else that lies in the folder."""
    return [*matching(folder, *CONFIG_PATTERNS, *TOKENIZER_PATTERNS), *weight_files(folder)]


def _has_decoder(config: dict[str, Any]) -> bool:
    return bool(config.get("is_encoder_decoder")) or any("decoder" in key and "layers" in key for key in config)
