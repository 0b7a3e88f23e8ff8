import pyarrow as pa

from bt_hf.models import Model
from bt_hf.models.scratch import SIZES, save_new_model


def test_a_new_model_keeps_every_character_as_it_was_written(tmp_path):
    lines = ["می\u200cخواهم بروم", "你好，世界！（５）", "Quoi\u202f? 5\u00a0µg", "rare: 龘" + " long" * 1_000]
    save_new_model(pa.table({"en": ["a", "b", "c", "d"], "xx": lines}), "en", "xx", SIZES["tiny"], 100, 1, tmp_path)
    tokenizer = Model.open("new", tmp_path, "en", "xx").tokenizer
    assert tokenizer.decode(tokenizer.encode_targets(lines)) == lines
    assert tokenizer.written_as("ｇ") == "g"
