import pyarrow as pa
import pytest

from bt_hf.models import Model
from bt_hf.models.scratch import SIZES, first_training, save_new_model
from bt_hf.recipe import ScratchSettings, TrainSettings


def schedule(size, **given):
    return first_training(ScratchSettings(**given), SIZES[size], TrainSettings())


@pytest.mark.parametrize("steps", [1, 100, 599, 600, 1_500, 3_000, 9_000])
def test_a_short_training_climbs_no_faster_than_a_whole_one(steps):
    settings = schedule("tiny", max_steps=steps)
    assert settings.learning_rate / (settings.warmup * steps) <= 2e-3 / 300 * 1.0001
    assert settings.warmup <= 0.5 and (settings.learning_rate == 2e-3) == (steps >= 600)


@pytest.mark.parametrize("size", SIZES)
def test_a_whole_training_and_a_given_rate_are_left_alone(size):
    assert (schedule(size).warmup, schedule(size).learning_rate) == (0.1, SIZES[size].learning_rate)
    assert schedule(size, max_steps=10, learning_rate=0.01).learning_rate == 0.01


def test_a_new_model_keeps_every_character_as_it_was_written(tmp_path):
    lines = ["می\u200cخواهم بروم", "你好，世界！（５）", "Quoi\u202f? 5\u00a0µg", "rare: 龘" + " long" * 1_000]
    save_new_model(pa.table({"en": ["a", "b", "c", "d"], "xx": lines}), "en", "xx", SIZES["tiny"], 100, 1, tmp_path)
    tokenizer = Model.open("new", tmp_path, "en", "xx").tokenizer
    assert tokenizer.decode(tokenizer.encode_targets(lines)) == lines
    assert tokenizer.written_as("ｇ") == "g"
