"""The contract that both engines keep."""

import json
import math
import shutil
from collections import Counter
from contextlib import closing
from statistics import fmean

import pytest
import torch

from bt_hf.decoding import cache, conversion
from bt_hf.decoding.decoder import BEAM, GREEDY, Batch, Hypothesis, MemoryBackOff, Search
from bt_hf.decoding.engines import Engines
from bt_hf.decoding.seq2seq import Seq2SeqTranslator
from bt_hf.errors import ModelError
from bt_hf.models import Model, resolve_model
from bt_hf.models.network import load_network, save_network
from bt_hf.ranks import Ranks
from tests.families import FAMILIES, TEXT

ENGINES = ["ctranslate2", "transformers"]


def decode(model, engine, texts, search, max_length=30, seed=0):
    sources = [model.tokenizer.frame(ids) for ids in model.tokenizer.encode_sources(texts)]
    with closing(Engines(model, Ranks(), engine).open()) as decoder:
        return next(decoder.decode([Batch(sources, max_length, seed)], search))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("search", [GREEDY, BEAM])
def test_a_trained_model_translates(toy, engine, search):
    model = toy.model("xx-yy")
    found = decode(model, engine, toy.lines("dev.xx"), search)
    right = sum(map(str.__eq__, model.tokenizer.decode([h.ids for h in found]), toy.lines("dev.yy"), strict=True))
    assert right >= 38
    assert all(h.finished and -1 < h.score < 0 for h in found)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_engines_agree_on_every_family(family_model, family):
    """These random Marians also have a <pad> row that is not zero, which the stock converter gets wrong."""
    model = family_model(family)
    ours, theirs = (decode(model, engine, TEXT[:3], GREEDY, max_length=6) for engine in ENGINES)
    assert [(h.ids, h.finished) for h in ours] == [(h.ids, h.finished) for h in theirs]
    assert all(len(h.ids) == 6 for h in ours if not h.finished)
    if len(model.tokenizer.start) == 1:
        assert [h.score for h in ours] == pytest.approx([h.score for h in theirs], abs=0.005)


@pytest.mark.parametrize("search", [GREEDY, BEAM, Search(sample_from=0)])
@pytest.mark.parametrize("max_length", [5, 30])
def test_transformers_scores_its_outputs_as_it_searches(toy, search, max_length):
    model = toy.model("weak-xx-yy")
    sources = [model.tokenizer.frame(ids) for ids in model.tokenizer.encode_sources(toy.lines("dev.xx"))]
    with closing(Engines(model, Ranks(), "transformers").open()) as decoder:
        passes = []
        decoder._network.final_logits_bias[0, model.tokenizer.banned] = -100
        decoder._network.get_encoder().register_forward_hook(lambda *_: passes.append(1))
        found = next(decoder.decode([Batch(sources, max_length)], search))
        assert len(passes) == 1
        rescored = decoder.score(sources, [h.ids for h in found])
        for row, (empty,) in zip(rescored, decoder.score(sources, [[]] * len(sources)), strict=True):
            row[0] -= math.log1p(-math.exp(empty))  # a search may not end at once
    expected = [fmean(row if h.finished else row[:-1]) for row, h in zip(rescored, found, strict=True)]
    assert [h.score for h in found] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("engine", ENGINES)
def test_no_search_outputs_unknown(toy, engine, tmp_path):
    model = toy.model("xx-yy")
    network = load_network(model)
    network.final_logits_bias[0, model.tokenizer.unk] = 30
    save_network(network, model, tmp_path)
    model, lines = model.with_weights(tmp_path), toy.lines("dev.xx")[:4]
    assert all(model.tokenizer.unk not in h.ids for h in decode(model, engine, lines, BEAM))
    with closing(Seq2SeqTranslator(Engines(model, Ranks(), engine))) as translator:
        assert [found.text for found in translator.translate(lines, GREEDY, 0)] == toy.lines("dev.yy")[:4]


def test_the_shortlist_cuts_the_decoder_and_changes_no_greedy_translation(shared):
    model = resolve_model(str(shared / "models/captions-de-en"), "de", "en")
    lines = (shared / "data/captions/dev.de").read_text().splitlines()[:60]
    sizes, outputs = [], []
    for shortlist in (False, True):
        engines = Engines(model, Ranks(), "ctranslate2", shortlist=shortlist)
        sizes.append(len(json.loads(max(engines.converted.glob("*_vocabulary.json")).read_text())))
        with closing(Seq2SeqTranslator(engines)) as translator:
            outputs.append([found.text for found in translator.translate(lines, GREEDY, 0)])
    assert len(model.tokenizer.useful_targets) <= sizes[1] < 0.7 * sizes[0]
    assert outputs[0] == outputs[1]


def test_only_the_first_checkpoint_of_a_training_is_verified(toy, tmp_path, monkeypatch):
    model, verified = toy.model("xx-yy"), []
    monkeypatch.setattr(cache, "_verified", set())
    monkeypatch.setattr(conversion, "_disagreement", lambda *arguments: verified.append(1))
    network, folders = load_network(model), set()
    for _ in range(2):
        network.final_logits_bias += 1
        save_network(network, model, tmp_path / "checkpoint")
        folders.add(Engines(model.with_weights(tmp_path / "checkpoint"), Ranks(), cache=tmp_path / "cache").converted)
    assert (len(folders), len(verified)) == (2, 1)


def test_a_drifted_pad_row_is_kept(toy, tmp_path):
    model = toy.model("xx-yy")
    network = load_network(model)
    network.get_input_embeddings().weight.data[-1] = torch.linspace(-1, 1, 48)
    save_network(network, model, tmp_path)
    ours, theirs = (decode(model.with_weights(tmp_path), e, toy.lines("dev.xx"), GREEDY) for e in ENGINES)
    assert [h.ids for h in ours] == [h.ids for h in theirs]
    assert [h.ids for h in ours] != [h.ids for h in decode(model, "ctranslate2", toy.lines("dev.xx"), GREEDY)]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_source_with_no_pieces_keeps_its_place(toy, engine):
    _, found = decode(toy.model("xx-yy"), engine, ["\u200b", toy.lines("dev.xx")[0]], BEAM)
    assert toy.model("xx-yy").tokenizer.decode([found.ids]) == toy.lines("dev.yy")[:1]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_cut_off_output_says_so(toy, engine):
    (found,) = decode(toy.model("xx-yy"), engine, toy.lines("dev.xx")[:1], BEAM, max_length=2)
    assert (len(found.ids), found.finished) == (2, False)


@pytest.mark.parametrize("engine", ENGINES)
def test_sampling_follows_its_seed_and_inherits_nothing_from_the_checkpoint(family_model, engine, tmp_path):
    folder = shutil.copytree(family_model("nllb").folder, tmp_path / "model")
    inherited = {
        "num_beams": 4,
        "do_sample": True,
        "top_k": 2,
        "top_p": 0.1,
        "temperature": 0.01,
        "forced_eos_token_id": 2,
    }
    (folder / "generation_config.json").write_text(json.dumps(inherited))
    model = Model.open("model", folder, "en", "de")
    batch = [model.tokenizer.frame([5, 6])] * 600
    with closing(Engines(model, Ranks(), engine).open()) as decoder:

        def first_tokens(sample_from, seed):
            return [h.ids[0] for h in next(decoder.decode([Batch(batch, 1, seed)], Search(sample_from=sample_from)))]

        whole = first_tokens(0, seed=1)
        assert whole == first_tokens(0, seed=1) != first_tokens(0, seed=2)
        assert len(Counter(whole)) > 50  # transformers' own default is the top 50
        assert len(Counter(first_tokens(10, seed=1))) in range(5, 11)
        assert model.tokenizer.pad not in whole


def test_a_conversion_that_differs_from_transformers_is_not_used(toy, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(cache, "_verified", set())
    stock = conversion._LOADERS["marian"]
    monkeypatch.setitem(conversion._LOADERS, "marian", (stock[0], stock[1] | {"activation_function": "relu"}))
    assert Engines(toy.model("xx-yy"), Ranks(), cache=tmp_path).open().name.startswith("transformers")
    assert "log-probabilities are up to" in caplog.text
    with pytest.raises(ModelError, match="Set the engine to `auto`"):
        Engines(toy.model("xx-yy"), Ranks(), "ctranslate2", cache=tmp_path).open()


def test_transformers_takes_over_where_ctranslate2_cannot_use_the_gpu(toy, caplog):
    if torch.cuda.is_available():
        pytest.skip("needs a machine without a GPU")
    assert Engines(toy.model("xx-yy"), Ranks(gpu=0)).converted is None
    assert "cuBLAS 12" in caplog.text


def test_batches_shrink_when_memory_runs_out_and_stay_small():
    failures = []

    def decode_up_to_three(batch):
        if len(batch.sources) > 3:
            failures.append(len(batch.sources))
            raise torch.OutOfMemoryError("CUDA out of memory")
        return [Hypothesis(ids, 0, True) for ids in batch.sources]

    back_off, batch = MemoryBackOff(), Batch([[row] for row in range(10)], 5)
    for _ in range(2):
        assert [h.ids for h in back_off.run(decode_up_to_three, batch)] == batch.sources
    assert failures == [10, 5]


def test_converting_leaves_torch_its_threads(toy, tmp_path):
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        assert Engines(toy.model("xx-yy"), Ranks(), cache=tmp_path).converted
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)
