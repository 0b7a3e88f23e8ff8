from bt_hf.corpus.rejects import rejects_writer
from bt_hf.report import samples


def test_only_the_head_of_the_dropped_lines_is_read(results, folder):
    with rejects_writer(folder / results.corpora[0].counts.rejects, ["xx", "yy"]) as write:
        write([(1, "copied", "", ["a", "a"]), (2, "looping", "", ['"\n' * 500_000, "b"]), (3, "empty", "", ["", "c"])])
    assert samples.cleanings(results, folder)[-1].examples == {"copied": [{"xx": "a", "yy": "a"}]}
