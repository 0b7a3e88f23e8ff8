from itertools import pairwise

import pytest
import torch
from transformers import AutoModelForSeq2SeqLM

from bt_hf.errors import RecipeError, RunError
from bt_hf.evaluation.scores import DevScore
from bt_hf.models.network import load_network
from bt_hf.ranks import Ranks
from bt_hf.recipe import TrainSettings
from bt_hf.training.arguments import check_passed_arguments
from bt_hf.training.memory import largest_pass
from bt_hf.training.trainer import TranslationTrainer
from tests import fitting
from tests.families import FAMILIES
from tests.fitting import corpus_of
from tests.toy import pairs
from tests.training.test_loss import PAIRS


def fit(model, folder, corpora=None, score=None, **settings):
    usual = {"max_steps": 30, "batch_tokens": 128, "learning_rate": 5e-3, "check_every": 10}
    return fitting.fit(model, folder, corpora or [corpus_of(pairs(200, 1), folder)], score, **usual | settings)


def bleu(value, allowed=True):
    return DevScore(metric="bleu", points={"bleu": value, "chrf": 0}, allowed=allowed)


def weights(folder):
    return AutoModelForSeq2SeqLM.from_pretrained(folder).state_dict()


def scripted(*bleus):
    remaining = iter(bleus)
    return lambda model: bleu(next(remaining))


@pytest.fixture
def watch_steps(monkeypatch):
    """Records (trainer, inputs, weights) at the start of each step."""
    seen, step = [], TranslationTrainer.training_step

    def watched(self, model, inputs, *rest):
        seen.append((self, inputs, {name: p.detach().clone() for name, p in self.model.named_parameters()}))
        return step(self, model, inputs, *rest)

    monkeypatch.setattr(TranslationTrainer, "training_step", watched)
    return seen


def test_the_saved_model_is_the_trained_one_with_its_positions_and_pad_row_unmoved(toy, tmp_path, watch_steps):
    fit(
        toy.model("weak-xx-yy"),
        tmp_path,
        [corpus_of(pairs(200, 1), tmp_path), corpus_of(pairs(50, 2), tmp_path, "synthetic", tag=True)],
    )
    trained, saved = watch_steps[-1][0].model.state_dict(), weights(tmp_path / "model")
    assert any("embed_positions" in name for name in saved)
    assert all(torch.equal(trained[name], saved[name]) for name in saved)
    assert not saved["model.shared.weight"][-1].any()
    assert not torch.equal(saved["model.shared.weight"][-2], watch_steps[0][2]["model.shared.weight"][-2])  # the tag
    reloaded = AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "model")
    assert reloaded.config.use_cache and reloaded.generation_config.top_k is None


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_trains(family_model, family, tmp_path):
    corpora = [corpus_of(PAIRS, tmp_path, "real"), corpus_of(PAIRS, tmp_path, "synthetic", tag=True)]
    first, *_, last = fit(family_model(family), tmp_path, corpora, learning_rate=1e-2, dropout=0)["checks"]
    assert last["loss"] < 0.8 * first["loss"]


def test_a_resumed_training_gives_the_same_weights_and_ignores_a_half_written_checkpoint(toy, tmp_path):
    fit(toy.model("weak-xx-yy"), tmp_path / "whole", score=scripted(1, 2, 3, 0))

    with pytest.raises(StopIteration):  # in the second check, when its checkpoint is written but not yet marked
        fit(toy.model("weak-xx-yy"), tmp_path / "broken", score=scripted(1))
    (tmp_path / "broken/work/checkpoint-20/optimizer.pt").write_bytes(b"half")
    record = fit(toy.model("weak-xx-yy"), tmp_path / "broken", score=scripted(2, 3, 0))

    assert [check["dev"]["points"]["bleu"] for check in record["checks"]] == [1, 2, 3]
    whole, resumed = weights(tmp_path / "whole/model"), weights(tmp_path / "broken/model")
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


def test_a_training_begun_with_a_loss_scale_resumes_without_one(toy, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(TranslationTrainer, "_save_scaler", lambda _, folder: torch.save({}, f"{folder}/scaler.pt"))
        fit(toy.model("weak-xx-yy"), tmp_path, score=scripted(1))
    assert fit(toy.model("weak-xx-yy"), tmp_path, score=scripted(2, 3, 0))["steps"] == 30


@pytest.mark.parametrize("damaged", ["checkpoint-20/optimizer.pt", "checkpoint-10/model.safetensors", "history.json"])
def test_a_damaged_checkpoint_is_noticed_and_training_ends_the_same(toy, tmp_path, damaged, caplog):
    fit(toy.model("weak-xx-yy"), tmp_path / "whole", score=scripted(1, 2, 3, 9))
    with pytest.raises(StopIteration):
        fit(toy.model("weak-xx-yy"), tmp_path / "broken", score=scripted(1, 2))
    file = tmp_path / "broken/work" / damaged
    file.unlink() if file.suffix == ".pt" else file.write_bytes(file.read_bytes()[:100])
    fit(toy.model("weak-xx-yy"), tmp_path / "broken", score=scripted(1, 2, 3, 9))

    whole, resumed = weights(tmp_path / "whole/model"), weights(tmp_path / "broken/model")
    assert "this training starts again" in caplog.text
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


def test_training_stops_when_dev_stalls_and_keeps_few_checkpoints(toy, tmp_path):
    scores = scripted(1, 9, 3, 8, 2, 0)
    record = fit(
        toy.model("weak-xx-yy"), tmp_path, score=scores, max_steps=99, check_every=2, patience=3, average=2, warmup=0
    )
    assert (record["steps"], record["kept_steps"]) == (10, [4])
    assert {path.name for path in tmp_path.glob("work/checkpoint-*")} == {f"checkpoint-{n}" for n in (4, 8, 10)}
    assert len(list(tmp_path.glob("work/*/optimizer.pt"))) == 1
    assert torch.equal(
        weights(tmp_path / "model")["lm_head.weight"], weights(tmp_path / "work/checkpoint-4")["lm_head.weight"]
    )


def test_training_does_not_stop_during_the_warm_up(toy, tmp_path):
    scores = scripted(9, 8, 7, 6, 0)
    assert fit(toy.model("weak-xx-yy"), tmp_path, score=scores, check_every=2, patience=1, warmup=0.2)["steps"] == 8


def test_the_mean_of_the_best_checkpoints_is_kept_when_it_scores_better(toy, tmp_path):
    assert fit(toy.model("weak-xx-yy"), tmp_path, score=scripted(5, 1, 6, 7), average=2)["kept_steps"] == [10, 30]
    parts = [weights(tmp_path / f"work/checkpoint-{step}")["lm_head.weight"] for step in (10, 30)]
    assert torch.allclose(weights(tmp_path / "model")["lm_head.weight"], sum(parts) / 2, atol=1e-6)


def test_a_checkpoint_that_lost_too_much_in_general_is_passed_over(toy, tmp_path):
    scores = iter([bleu(5), bleu(9, False), bleu(10, False), bleu(10, False)])
    assert fit(toy.model("weak-xx-yy"), tmp_path, score=lambda model: next(scores))["kept_steps"] == [10]


@pytest.mark.parametrize("family", ["marian", "flan-t5"])
def test_empty_source_batches_leave_the_source_side_alone_and_real_ones_move_it(
    family_model, family, tmp_path, watch_steps
):
    fit(
        family_model(family),
        tmp_path,
        [corpus_of(PAIRS, tmp_path, "real"), corpus_of(PAIRS, tmp_path, "empty")],
        warmup=0,
    )
    source_side = ("encoder.", "shared.", "encoder_attn", ".layer.1.")
    kinds = [inputs["empty_source"] for _, inputs, _ in watch_steps]
    assert (False, True) in pairwise(kinds)  # so Adam has momentum on an empty-source batch
    for (_, inputs, before), (_, _, after) in pairwise(watch_steps):
        for name in before:
            if name.endswith("weight") and "embed_positions" not in name:
                frozen = inputs["empty_source"] and any(part in name for part in source_side)
                assert torch.equal(before[name], after[name]) == frozen, name


def test_a_nan_loss_is_a_clear_error(toy, tmp_path):
    with pytest.raises(RunError, match="NaN at step .* Lower `train.learning_rate`"):
        fit(toy.model("weak-xx-yy"), tmp_path, learning_rate=1e30)


def test_passes_shrink_until_they_fit_in_memory(toy, tmp_path, watch_steps):
    fit(toy.model("weak-xx-yy"), tmp_path, max_steps=1, batch_tokens=1000)
    trainer = watch_steps[0][0]

    def small_memory(module, arguments, inputs):
        if inputs["input_ids"].numel() > 300:
            raise torch.OutOfMemoryError

    trainer.model.register_forward_pre_hook(small_memory, with_kwargs=True)
    assert 150 < trainer.fit_passes_to_memory() <= 300
    with pytest.raises(RunError, match="on a single pair"):
        largest_pass(lambda tokens: small_memory(None, None, {"input_ids": torch.empty(400)}), 1000, 20)


def test_a_float16_checkpoint_is_loaded_as_float32(toy, tmp_path):
    load_network(toy.model("xx-yy")).half().save_pretrained(tmp_path)
    assert load_network(toy.model("xx-yy").with_weights(tmp_path)).dtype == torch.float32


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"weight_decy": 0.1}, "Did you mean `weight_decay`"),
        ({"gradient_accumulation_steps": 4}, "Use `train.batch_tokens`"),
        ({"lr_scheduler_type": "wobbly"}, "wobbly"),
        ({"report_to": "clearml"}, "`train.arguments.report_to`.*pip install clearml"),
    ],
)
def test_passed_arguments_are_checked(tmp_path, arguments, message):
    with pytest.raises(RecipeError, match=message):
        check_passed_arguments(TrainSettings(arguments=arguments), Ranks(), tmp_path)


def test_ranks_that_the_trainer_does_not_see_are_an_error(tmp_path):
    with pytest.raises(RunError, match="2 ranks were launched, but the Trainer sees 1"):
        check_passed_arguments(TrainSettings(arguments={"ddp_backend": None}), Ranks(0, 2), tmp_path)
