"""Choosing the engine for a model on this hardware."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

lazy import torch

from bt_hf.decoding.cache import converted
from bt_hf.decoding.ctranslate2_engine import CTranslate2Decoder
from bt_hf.decoding.decoder import GREEDY, Batch, Decoder, Precision
from bt_hf.decoding.memory import free_gpu_memory
from bt_hf.errors import ModelError, RunError
from bt_hf.models import Model
from bt_hf.models.model import DEEP_FUSION
from bt_hf.ranks import Ranks
from bt_hf.recipe.generation import Engine
lazy from bt_hf.decoding.transformers_engine import TransformersDecoder  # imports torch

log = logging.getLogger(__name__)

_working_gpus: set[int | None] = set()  # so that a check during training starts no process to try its GPU again


@dataclass(frozen=True)
class Engines:
    """CTranslate2 wherever it can run the model, and transformers for everything else."""

    model: Model
    ranks: Ranks
    wanted: Engine = "auto"
    cache: Path | None = None  # for a model that will not be used again
    shortlist: bool = False  # CTranslate2 leaves out the entries that only the source side uses

    def open(self, precision: Precision = "float32") -> Decoder:
        if self.converted:
            return CTranslate2Decoder(self.converted, self.model.tokenizer, precision, self.ranks)
        return TransformersDecoder(self.model, "float32" if precision == "int8" else precision, self.ranks.gpu)

    @property
    def fast_precision(self) -> Precision:
        if self.ranks.gpu is None:
            return "int8" if self.converted else "float32"
        # T5's activations overflow float16; for the rest, its extra digits are worth having.
        wide_range = "t5" in self.model.config["model_type"]
        return "bfloat16" if wide_range and torch.cuda.is_bf16_supported(including_emulation=False) else "float16"

    @cached_property
    def gpu_memory(self) -> int | None:
        return None if self.ranks.gpu is None else free_gpu_memory(self.ranks)

    @property
    def output_size(self) -> int:
        """The entries of the output layer, which may be more than the tokenizer uses."""
        config = self.model.config
        return max(
            config.get("decoder_vocab_size") or config.get("vocab_size", 0), len(self.model.tokenizer.target_pieces)
        )

    @cached_property
    def converted(self) -> Path | None:
        """The model's folder for CTranslate2, or None if transformers decodes."""
        if self.wanted == "transformers" or DEEP_FUSION in self.model.config:
            return None
        folder, problem = converted(self.model, self._shortlist(), self.cache)
        if not problem and self.ranks.gpu is not None and self.ranks.gpu not in _working_gpus:
            problem = self._problem_on_gpu(folder)
        if problem and self.wanted == "ctranslate2":
            raise ModelError(f"{self.model.name}: {problem}. Set the engine to `auto` or `transformers`.")
        if problem:
            log.warning("Decoding %s with transformers, which is slower: %s.", self.model.name, problem)
        return None if problem else folder

    def _shortlist(self) -> list[int] | None:
        """None where the target side uses the whole vocabulary, so that one conversion serves both settings."""
        tokenizer = self.model.tokenizer
        if not self.shortlist:
            return None
        kept = {*tokenizer.useful_targets, *tokenizer.start, *tokenizer.banned, tokenizer.eos, tokenizer.unk}
        return sorted(kept) if len(kept) < len(tokenizer.target_pieces) else None

    def _problem_on_gpu(self, folder: Path) -> str | None:
        """cuBLAS is loaded at the first matrix product, so only a translation shows whether it is there."""
        tokenizer = self.model.tokenizer
        decoder = CTranslate2Decoder(folder, tokenizer, "float32", self.ranks)
        try:
            list(decoder.decode([Batch([tokenizer.frame([tokenizer.unk])], max_length=2)], GREEDY))
        except RunError as error:
            return f"{error} (CTranslate2 needs an NVIDIA GPU and cuBLAS 12, which the `gpu` extra installs)"
        finally:
            decoder.close()
        _working_gpus.add(self.ranks.gpu)
        return None
