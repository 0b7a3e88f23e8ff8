import pyarrow as pa

from bt_hf.corpus.rejects import rejects_writer
from bt_hf.report import samples


def test_a_hundred_million_rows_are_sampled_without_a_copy():
    table = pa.concat_tables([pa.table({"text": ["a line"] * 100_000})] * 1000)
    pool = pa.default_memory_pool()
    before = pool.total_bytes_allocated()
    assert samples.spread(table, 3) == [{"text": "a line"}] * 3
    assert pool.total_bytes_allocated() - before < 10_000


def test_only_the_head_of_the_dropped_lines_is_read(results, folder):
    with rejects_writer(folder / results.corpora[0].counts.rejects, ["xx", "yy"]) as write:
        write([(1, "copied", "", ["a", "a"]), (2, "looping", "", ['"\n' * 500_000, "b"]), (3, "empty", "", ["", "c"])])
    assert samples.cleanings(results, folder)[-1].examples == {"copied": [{"xx": "a", "yy": "a"}]}
