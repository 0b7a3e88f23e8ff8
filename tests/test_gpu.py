"""What only a real GPU can show. `make gpu-check` runs these, one at a time, because some fill its memory."""

from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch

import bt_hf
from benchmarks import shape
from bt_hf.decoding.decoder import BEAM, Batch, Search
from bt_hf.decoding.engines import Engines
from bt_hf.decoding.seq2seq import Seq2SeqTranslator
from bt_hf.models import resolve_model
from bt_hf.ranks import Ranks
from bt_hf.training.trainer import TranslationTrainer
from tests.fitting import corpus_of, fit
from tests.launching import Launch, command_for
from tests.soak import kill

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU: see `make gpu-check`")

GPU = Ranks(gpu=0)
ENGINES = ["ctranslate2", "transformers"]


@pytest.fixture(scope="module")
def opus_shape(tmp_path_factory):
    return resolve_model(str(shape.save_model(tmp_path_factory.mktemp("shape"))), "xx", "yy")


@contextmanager
def leaving_free(gigabytes):
    """As if another program had taken the rest of the card."""
    torch.cuda.empty_cache()
    taken = torch.empty(max(0, torch.cuda.mem_get_info()[0] - int(gigabytes * 2**30)), dtype=torch.uint8, device=0)
    try:
        yield
    finally:
        del taken
        torch.cuda.empty_cache()


def gain(results):
    scores = results.forward.scores["toy"]
    return scores[results.forward.chosen].bleu.score - scores["start"].bleu.score


@pytest.mark.parametrize("precision", ["auto", "fp16"])
def test_a_round_learns_the_toy_task(toy, tmp_path, precision):
    results = bt_hf.run(toy.recipe(tmp_path), [f"train.precision={precision}", "train.specialist=false"])
    assert results.corpora[0].engine.endswith("GPU")
    assert gain(results) > 20


def test_a_killed_run_goes_on_from_its_checkpoint(toy, tmp_path):
    command = [*command_for(1), toy.recipe(tmp_path), "train.max_steps=200", "train.check_every=50"]
    first = Launch(command, tmp_path / "log")
    assert first.wait_until(lambda: list(tmp_path.glob("run/stages/train-*/work/history.json")))
    kill(first)
    assert "going on from step" in Launch(command, tmp_path / "log").finish()
    assert gain(bt_hf.Results.model_validate_json((tmp_path / "run/results.json").read_text())) > 20


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("family", ["marian", "t5", "nllb"])
def test_half_precision_scores_as_the_cpu_does(family_model, family, engine):
    model = family_model(family)
    sources = [model.tokenizer.frame(ids) for ids in model.tokenizer.encode_sources(["The dog runs.", "A man reads."])]
    engines = Engines(model, GPU, engine)
    with closing(engines.open(engines.fast_precision)) as fast, closing(Engines(model, Ranks()).open()) as exact:
        (found,) = fast.decode([Batch(sources, max_length=8)], BEAM)
        targets = [hypothesis.ids for hypothesis in found]
        ours, theirs = (np.concatenate(decoder.score(sources, targets)) for decoder in (fast, exact))
    assert np.abs(ours - theirs).mean() < 0.1


@pytest.mark.parametrize("engine", ENGINES)
def test_samples_depend_on_the_seed_alone(family_model, engine):
    model = family_model("marian")
    source = model.tokenizer.frame(model.tokenizer.encode_sources(["The dog runs."])[0])
    batches = [Batch([source] * rows, 8, seed) for rows, seed in [(50, 1), (50, 2), (80, 3), (50, 1)]]
    with closing(Engines(model, GPU, engine).open()) as decoder:
        first, second, _, again = ([h.ids for h in found] for found in decoder.decode(batches, Search(sample_from=0)))
    assert first == again != second
    assert len(set(map(tuple, first))) > 25


@pytest.mark.parametrize("engine", ENGINES)
def test_decoding_recovers_when_memory_runs_out(opus_shape, engine):
    sources = opus_shape.tokenizer.encode_sources(shape.sentences("source", np.full(1_000, 27)))
    with closing(Seq2SeqTranslator(Engines(opus_shape, GPU, engine), "float16")) as translator:
        batches = [replace(batch, max_length=28) for _, batch in translator.batches(sources, BEAM)]
        with leaving_free(2.5):
            found = [hypothesis for part in translator.decoder.decode(batches, BEAM) for hypothesis in part]
        assert translator.decoder._back_off._too_many_tokens < float("inf")
    assert [len(hypothesis.ids) for hypothesis in found] == [28] * 1_000


def test_training_splits_a_batch_that_does_not_fit(opus_shape, tmp_path, monkeypatch):
    passes, step = [], TranslationTrainer.training_step

    def counted(trainer, network, inputs, *rest):
        passes.append(len(inputs["passes"]))
        return step(trainer, network, inputs, *rest)

    monkeypatch.setattr(TranslationTrainer, "training_step", counted)
    corpus = corpus_of(pa.table(dict(zip(("xx", "yy"), shape.news_pairs(5_000), strict=True))), tmp_path)
    with leaving_free(4):
        trained = fit(opus_shape, tmp_path, [corpus], ranks=GPU, max_steps=8, batch_tokens=16_384)
    assert trained["steps"] == 8
    assert max(passes) > 1
