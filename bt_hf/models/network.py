"""Loading and saving the weights, so that a saved model is the model that was trained."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from transformers import AutoModelForSeq2SeqLM

from bt_hf.errors import ModelError
from bt_hf.models.deep_fusion import load_fusion
from bt_hf.models.model import DEEP_FUSION, TOKENIZER_PATTERNS, Model, matching
from bt_hf.models.soundness import require_declared_head
from bt_hf.models.transformers_tokenizer import TransformersTokenizer
from bt_hf.progress import without_bars_of

# A transformers encoder-decoder model.
Network = Any

BEAM_SIZE = 5  # what scores are reported with, and so what a saved model asks for


@contextmanager
def quietly() -> Iterator[None]:
    """transformers warns of tied and rebuilt weights at every load. `load_network` checks for really missing ones."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        with without_bars_of(transformers):
            yield
    finally:
        transformers.logging.set_verbosity(verbosity)


@contextmanager
def without_cudnn_attention() -> Iterator[None]:
    """Newer GPUs prefer cuDNN's attention, which compiles a plan for each new shape. Most of our batches have one."""
    was_on = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(was_on)


@quietly()
def load_network(model: Model, dtype: torch.dtype = torch.float32, **config_changes: Any) -> Network:
    """The dtype is always given, since a checkpoint stored in float16 would otherwise train in float16."""
    try:
        network, report = AutoModelForSeq2SeqLM.from_pretrained(
            model.folder, dtype=dtype, output_loading_info=True, **config_changes
        )
    except (UnpicklingError, EOFError) as error:
        raise ModelError(f"The weights of {model.name} are damaged. Download or copy them again.") from error
    except (OSError, ValueError, RuntimeError) as error:
        raise ModelError(f"Cannot load the weights of {model.name}: {error}") from error
    if missing := sorted(report["missing_keys"]):
        raise ModelError(f"{model.name} lacks {len(missing)} weights, such as {missing[0]}. Copy it again.")
    require_declared_head(model, tied=_has_tied_head(network))
    for module in network.modules():
        # Loading makes these tables trainable, yet saving leaves them out and loading rebuilds them.
        if "Sinusoidal" in type(module).__name__:
            module.requires_grad_(False)
    if DEEP_FUSION in model.config:
        load_fusion(network, model.folder)
    return network


@quietly()
def save_network(network: Network, model: Model, folder: Path) -> None:
    """Save the weights with `model`'s tokenizer, set up to translate its direction in plain transformers."""
    tokenizer, search = model.tokenizer, network.generation_config
    network.config.use_cache = search.use_cache = True
    search.decoder_start_token_id = network.config.decoder_start_token_id = tokenizer.start[0]
    search.forced_bos_token_id = tokenizer.start[1] if len(tokenizer.start) > 1 else None
    search.bad_words_ids = [[id_] for id_ in tokenizer.banned]
    search.num_beams, search.max_length = BEAM_SIZE, tokenizer.max_length
    search.early_stopping = True  # as our engines stop, so that plain `generate` gives the very same lines
    # T5Config claims a tied head even when it is not, and a reader that believes it discards the head.
    if not _has_tied_head(network):
        network.config.tie_word_embeddings = False
    save_weights(network, folder)
    if isinstance(tokenizer, TransformersTokenizer):
        tokenizer.pretrained.save_pretrained(folder)  # with its languages set
    else:
        for file in matching(model.folder, *TOKENIZER_PATTERNS):
            shutil.copyfile(file, folder / file.name)


def save_weights(network: Network, folder: Path) -> None:
    network.save_pretrained(folder)
    # safetensors writes files that only their owner can read. The config has the mode that the umask gives.
    for file in folder.glob("*.safetensors"):
        shutil.copymode(folder / "config.json", file)


def _has_tied_head(network: Network) -> bool:
    return network.get_output_embeddings().weight is network.get_decoder().embed_tokens.weight
