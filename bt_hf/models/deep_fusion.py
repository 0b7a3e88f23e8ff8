"""Deep fusion (Gulcehre et al. 2015): a language model whose state is gated into the decoder's output layer.

It is here for the `methods` study to compare with. Plain transformers and CTranslate2 cannot run such a model.
"""

from collections.abc import Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, linear
from torch.nn.utils.rnn import pad_sequence

from bt_hf.models.model import DEEP_FUSION, weight_files
from bt_hf.models.tokenizer import Tokenizer
from bt_hf.progress import progress

_WIDTH, _DROPOUT, _RATE = 256, 0.2, 5e-3
_BATCH_LINES, _POOL_BATCHES = 64, 20
_IGNORED = -100


class LanguageModel(nn.Module):
    """One recurrent layer, with tied embeddings."""

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, _WIDTH)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.recurrent = nn.GRU(_WIDTH, _WIDTH, batch_first=True)

    def forward(self, ids: Tensor) -> Tensor:
        return self.recurrent(self.embedding(ids))[0]

    def loss(self, tokenizer: Tokenizer, lines: list[list[int]]) -> Tensor:
        """It reads what the decoder reads: the start ids, and then the line."""
        unscored = [_IGNORED] * (len(tokenizer.start) - 1)
        inputs = pad_sequence([torch.tensor(tokenizer.start + ids) for ids in lines], batch_first=True)
        labels = pad_sequence([torch.tensor([*unscored, *ids, tokenizer.eos]) for ids in lines], True, _IGNORED)
        inputs, labels = (tensor.to(self.embedding.weight.device) for tensor in (inputs, labels))
        states = dropout(self(inputs)[labels != _IGNORED], _DROPOUT, self.training)
        return cross_entropy(linear(states, self.embedding.weight), labels[labels != _IGNORED])


class DeepFusion(nn.Module):
    """The paper's output layer reads both states side by side, which is the same as adding a projection of one."""

    def __init__(self, head: nn.Linear, language_model: LanguageModel | None = None) -> None:
        super().__init__()
        self.language_model = (language_model or LanguageModel(len(head.weight))).requires_grad_(False)
        self.gate = nn.Linear(_WIDTH, 1)
        nn.init.constant_(self.gate.bias, -1)
        self.projection = nn.Linear(_WIDTH, head.in_features, bias=False)
        nn.init.zeros_(self.projection.weight)  # so that training begins from the starting model itself

    def forward(self, decoder_states: Tensor, prefix: Tensor) -> Tensor:
        with torch.no_grad(), torch.autocast(prefix.device.type, enabled=False):
            states = self.language_model(prefix)[:, -decoder_states.shape[1] :]
        return decoder_states + self.projection(self.gate(states).sigmoid() * states)


def trained_language_model(
    tokenizer: Tokenizer, vocabulary: int, text: Sequence[str], steps: int, seed: int, gpu: int | None
) -> LanguageModel:
    torch.manual_seed(seed)
    rng, model = np.random.default_rng(seed), LanguageModel(vocabulary).to("cpu" if gpu is None else gpu)
    optimizer = torch.optim.AdamW(model.parameters(), _RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    rows = np.resize(rng.permutation(len(text)), (steps, _BATCH_LINES))
    with progress("Training", steps, "steps") as bar:
        for pool in np.split(rows, range(_POOL_BATCHES, steps, _POOL_BATCHES)):
            lines = sorted(tokenizer.encode_targets([text[row] for row in pool.ravel().tolist()]), key=len)
            for first in rng.permutation(len(pool)) * _BATCH_LINES:
                model.loss(tokenizer, lines[first : first + _BATCH_LINES]).backward()
                nn.utils.clip_grad_norm_(model.parameters(), 1)
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()
                bar.update()
    return model.cpu().eval()


def fuse(network: Any, fusion: DeepFusion) -> None:
    """From here on the network uses the fusion, trains it, and saves it among its own weights."""
    network.add_module(DEEP_FUSION, fusion.to(network.dtype))
    network.config.update({DEEP_FUSION: True})
    prefixes: list[Tensor] = []
    prepare = network.prepare_inputs_for_generation

    @wraps(prepare)
    def keep_whole_prefix(input_ids: Tensor, *arguments: Any, **options: Any) -> Any:
        """`generate` gives the network only the last token, since it has the rest in a cache."""
        prefixes.append(input_ids)
        return prepare(input_ids, *arguments, **options)

    def keep_prefix(_: nn.Module, arguments: Any, options: dict[str, Any]) -> None:
        if not prefixes:
            prefixes.append(options["decoder_input_ids"])

    network.prepare_inputs_for_generation = keep_whole_prefix
    network.register_forward_pre_hook(keep_prefix, with_kwargs=True)
    network.register_forward_hook(lambda *_: prefixes.clear(), always_call=True)
    network.get_output_embeddings().register_forward_pre_hook(lambda _, inputs: (fusion(inputs[0], prefixes[0]),))


def load_fusion(network: Any, folder: Path) -> None:
    """transformers passes over the weights that its own class does not have."""
    fusion, prefix = DeepFusion(network.get_output_embeddings()), f"{DEEP_FUSION}."
    stored = (item for file in weight_files(folder) if file.suffix != ".json" for item in load_file(file).items())
    fusion.load_state_dict({name.removeprefix(prefix): weight for name, weight in stored if name.startswith(prefix)})
    fuse(network, fusion)
