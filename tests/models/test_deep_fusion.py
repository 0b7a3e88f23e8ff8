from contextlib import closing

import numpy as np
import pytest
import torch

from bt_hf.decoding.decoder import BEAM, Batch
from bt_hf.decoding.engines import Engines
from bt_hf.models.deep_fusion import DeepFusion, fuse, trained_language_model
from bt_hf.models.network import load_network, save_network
from bt_hf.ranks import Ranks


def fused(model, folder, spread):
    torch.manual_seed(0)
    network = load_network(model)
    fusion = DeepFusion(network.get_output_embeddings())
    fusion.projection.weight.data += spread * torch.randn_like(fusion.projection.weight)
    fuse(network, fusion)
    save_network(network, model, folder)
    return model.trained_into(folder, "fused")


@pytest.mark.parametrize("family", ["marian", "t5", "nllb"])
def test_a_saved_fusion_starts_as_the_plain_model_and_searches_with_the_whole_prefix(family_model, family, tmp_path):
    plain = family_model(family)
    sources = [plain.tokenizer.frame(ids) for ids in plain.tokenizer.encode_sources(["The dog runs.", "A man reads."])]
    with closing(Engines(fused(plain, tmp_path / "trained", spread=3), Ranks()).open()) as decoder:
        (found,) = decoder.decode([Batch(sources, max_length=8)], BEAM)
        targets = [hypothesis.ids for hypothesis in found]
        whole = decoder.score(sources, targets)
    for hypothesis, scores in zip(found, whole, strict=True):
        assert hypothesis.score == pytest.approx(np.mean(scores if hypothesis.finished else scores[:-1]), abs=0.05)

    before, untrained = (
        np.concatenate(Engines(model, Ranks(), "transformers").open().score(sources, targets))
        for model in (plain, fused(plain, tmp_path / "untrained", spread=0))
    )
    assert untrained == pytest.approx(before, abs=1e-5)
    assert np.abs(np.concatenate(whole) - before).mean() > 0.2


def test_the_language_model_learns_its_text(family_model):
    model, text = family_model("marian"), ["Der Hund rennt.", "Ein Mann liest."]
    learnt = trained_language_model(model.tokenizer, model.config["vocab_size"], text, steps=30, seed=1, gpu=None)
    seen, reordered = (
        learnt.loss(model.tokenizer, model.tokenizer.encode_targets(lines)).item()
        for lines in (text, ["Mann Der liest Hund.", "rennt. Ein"])
    )
    assert seen < 0.5 and reordered > 1.5
