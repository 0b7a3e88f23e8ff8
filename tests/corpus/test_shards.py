import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from bt_hf.corpus import spread
from bt_hf.corpus.shards import Origin, Text, cut_into_shards, rows_at, write_shard

ROWS = pa.table({"text": [f"line {number}" for number in range(30_000)]})


def text_of(rows, batch_size, folder, largest=16_000):
    return Text(
        tuple(write_shard(table, folder, Origin()) for table in cut_into_shards(rows.to_batches(batch_size), largest))
    )


@settings(max_examples=15)
@given(st.integers(1, 25_000), st.integers(1, 5_000), st.integers(300, 9_000))
def test_appended_rows_change_only_the_last_shard_however_they_are_read(tmp_path_factory, rows, more, batch_size):
    folder = tmp_path_factory.mktemp("shards")
    before, after = text_of(ROWS[:rows], 10_000, folder), text_of(ROWS[: rows + more], batch_size, folder)
    assert after.table.equals(ROWS[: rows + more])
    assert before.shards[:-1] == after.shards[: len(before.shards) - 1]
    assert before.shards[-1].rows <= max(500, rows / 16)


def test_chosen_rows_keep_their_order_and_their_documents(tmp_path):
    parts = [(ROWS[:700], Origin(0, "a")), (ROWS[700:900], Origin(0, "a")), (ROWS[900:950], Origin(1, "b"))]
    text = Text(tuple(write_shard(rows, tmp_path, origin) for rows, origin in parts))
    found = [(rows["text"].to_pylist(), origin.document) for rows, origin in rows_at(text, np.array([901, 800, 3]))]
    assert found == [(["line 3", "line 800"], "a"), (["line 901"], "b")]


def test_a_shard_with_no_rows_keeps_its_columns(tmp_path):
    assert write_shard(ROWS[:0], tmp_path, Origin()).read().schema == ROWS.schema


def test_a_hundred_million_rows_are_sampled_without_a_copy():
    table = pa.concat_tables([pa.table({"text": ["a line"] * 100_000})] * 1000)
    pool = pa.default_memory_pool()
    before = pool.total_bytes_allocated()
    assert spread(table, 3).to_pylist() == [{"text": "a line"}] * 3
    assert pool.total_bytes_allocated() - before < 10_000
