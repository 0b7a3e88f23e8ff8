"""Converting a model for CTranslate2, and checking the result against transformers.

The converted vocabularies are the ids written as text, so no tokenizer is involved and no piece can be lost.
"""

import random
from contextlib import closing
from pathlib import Path

import numpy as np
import torch
from ctranslate2.converters import transformers as loaders
from ctranslate2.specs import TransformerDecoderSpec

from bt_hf.decoding.ctranslate2_engine import CTranslate2Decoder
from bt_hf.decoding.decoder import GREEDY, Batch, Decoder
from bt_hf.decoding.transformers_engine import log_probabilities
from bt_hf.models import Model, Tokenizer
from bt_hf.models.network import Network, load_network
from bt_hf.ranks import Ranks

# Not MarianMTLoader: it drops the last row and starts the decoder from zeros, whatever the <pad> row holds.
_LOADERS = {
    "marian": (loaders.BartLoader, {"normalize_before": False, "normalize_embedding": False}),
    "m2m_100": (loaders.M2M100Loader, {}),
    "mbart": (loaders.MBartLoader, {"normalize_before": True, "normalize_embedding": True}),
    "t5": (loaders.T5Loader, {}),
    "mt5": (loaders.T5Loader, {}),
}
_TOLERANCE = 0.02  # in the log-probability of one token


def convert(model: Model, folder: Path, shortlist: list[int] | None, verify: bool) -> str | None:
    """Write the converted model, and return None; or return the reason why CTranslate2 cannot run it.

    With a shortlist, the decoder keeps only those entries of the vocabulary.
    """
    kind = model.config["model_type"]
    if kind not in _LOADERS:
        return f"CTranslate2 does not run {kind} models"
    loader, architecture = _LOADERS[kind]
    network = load_network(model)
    network.config.update(architecture)
    try:
        with torch.no_grad():
            spec = loader().get_model_spec(network)
    except (KeyError, AttributeError) as error:
        return f"CTranslate2 does not run this {kind} variant ({error!r})"
    spec.register_source_vocabulary([str(i) for i in range(len(network.get_encoder().embed_tokens.weight))])
    if shortlist:
        _cut_decoder(spec.decoder, network, shortlist)
    outputs = shortlist or range(len(network.get_output_embeddings().weight))
    spec.register_target_vocabulary([str(i) for i in outputs])
    spec.config.unk_token = str(model.tokenizer.unk)
    spec.config.bos_token = spec.config.eos_token = str(model.tokenizer.eos)
    spec.config.decoder_start_token = None  # each call gives the start, since it depends on the direction
    spec.config.layer_norm_epsilon = getattr(network.config, "layer_norm_epsilon", None)
    spec.validate()
    spec.optimize()
    spec.save(str(folder))
    if not verify:
        return None
    # In a worker, as always: in this process CTranslate2 would also set torch's number of threads.
    with closing(CTranslate2Decoder(folder, model.tokenizer, "float32", Ranks())) as decoder:
        return _disagreement(decoder, network, model.tokenizer)


def _cut_decoder(spec: TransformerDecoderSpec, network: Network, shortlist: list[int]) -> None:
    spec.embeddings.weight = spec.embeddings.weight.detach()[shortlist]
    spec.projection.weight = spec.projection.weight.detach()[shortlist]
    if spec.projection.has_bias():
        spec.projection.bias = spec.projection.bias.detach()[shortlist]
    # The network that checks the result must share its probability among the same entries.
    head = network.get_output_embeddings()
    mask = torch.full([len(head.weight)], -torch.inf).index_fill(0, torch.tensor(shortlist), 0)
    head.register_forward_hook(lambda module, inputs, logits: logits + mask)


def _disagreement(decoder: Decoder, network: Network, tokenizer: Tokenizer) -> str | None:
    """Made-up sentences serve any language, and log-probabilities show what equal outputs can hide."""
    rows = len(network.get_encoder().embed_tokens.weight)
    pieces = sorted(
        set(tokenizer.source_pieces.values()).intersection(range(rows)) - {*tokenizer.banned, *tokenizer.tail}
    )
    sources = [tokenizer.frame(random.Random(length).choices(pieces, k=length)) for length in (3, 6, 10)]
    (found,) = decoder.decode([Batch(sources, max_length=6)], GREEDY)
    targets = [hypothesis.ids for hypothesis in found]
    ours, theirs = decoder.score(sources, targets), log_probabilities(network, tokenizer, sources, targets)
    gap = np.abs(np.concatenate(ours) - np.concatenate(theirs)).max()
    if not gap < _TOLERANCE:
        return f"CTranslate2's log-probabilities are up to {gap:.2f} from transformers'"
    return None
