import datasets
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import bt_hf
from bt_hf.models import scratch
from tests.toy import SIZE, pairs


def dual(toy, folder, *overrides):
    """Each model knows only some words, and the bitext has a few pairs with the rest."""
    more = pairs(30, seed=9)
    for language in ("xx", "yy"):
        (folder / f"more.{language}").write_text("\n".join(more[language].to_pylist()))
    bitext = f"data.bitext=[{toy.folder}/bitext, {{path: {folder}/more, weight: 8}}]"
    recipe = toy.recipe(folder, backward=str(toy.folder / "weak-yy-xx"))
    return bt_hf.run(recipe, [f"data.monolingual.xx={toy.folder}/mono.xx", bitext, *overrides])


def test_dual_rounds_improve_both_directions_and_a_finished_run_can_go_on(toy, tmp_path):
    first = dual(toy, tmp_path)
    for direction in (first.forward, first.backward):
        scores = direction.scores["toy"]
        assert scores[direction.chosen].bleu.score > scores["start"].bleu.score + 10
    assert (tmp_path / "run/backward-model/model.safetensors").exists()

    second = dual(toy, tmp_path, "rounds=2")
    trained = {timing.stage: timing.reused for timing in second.timings if timing.stage.startswith("Training")}
    assert list(trained.values()) == [True, True, False, False]
    makers = [(corpus.config, corpus.backward_system) for corpus in second.corpora]
    assert makers[:3] == [("yy-xx-round1", "start"), ("xx-yy-round1", "round 1"), ("yy-xx-round2", "round 1")]
    assert datasets.get_dataset_config_names(str(tmp_path / "run/synthetic")).count("xx-yy-round2") == 1


def test_rounds_stop_when_dev_stops_improving(toy, tmp_path):
    results = dual(
        toy, tmp_path, "rounds=5", "train.learning_rate=1e-9", "train.max_steps=1", "generate.max_sentences=50"
    )
    assert list(results.forward.trainings) == list(results.backward.trainings) == ["round 1"]


def test_a_model_from_scratch_learns_and_has_the_opus_mt_layout(toy, tmp_path, monkeypatch):
    monkeypatch.setitem(scratch.SIZES, "tiny", SIZE)
    bitext = pairs(1500, seed=8)
    for language in ("xx", "yy"):
        (tmp_path / f"bitext.{language}").write_text("\n".join(bitext[language].to_pylist()))
    overrides = [
        f"data.bitext={tmp_path}/bitext",
        "scratch={max_steps: 300, batch_tokens: 384, learning_rate: 8e-3}",
        "train.max_steps=1",
    ]
    results = bt_hf.run(toy.recipe(tmp_path, forward="scratch"), overrides)
    assert results.forward.scores["toy"]["start"].bleu.score > 50

    folder = tmp_path / "run" / results.forward.models["start"]
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForSeq2SeqLM.from_pretrained(folder)
    assert tokenizer.convert_ids_to_tokens([0, 1, len(tokenizer) - 1]) == ["</s>", "<unk>", "<pad>"]
    assert torch.count_nonzero(model.get_input_embeddings().weight[-1]) == 0
