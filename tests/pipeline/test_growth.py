"""Added text costs only itself, and leaves earlier choices alone."""

import datasets
import pytest

import bt_hf
from bt_hf.pipeline import back_translation, dev_sets
from bt_hf.pipeline.store import Store
from bt_hf.ranks import Ranks
from tests.toy import pairs


@pytest.mark.parametrize("is_appended", [True, False])
def test_a_fifth_more_text_costs_about_a_fifth(toy, tmp_path, monkeypatch, is_appended):
    lines, translated, translate = pairs(3000, seed=11)["yy"].to_pylist(), [], back_translation.translate_lines
    monkeypatch.setattr(
        back_translation, "translate_lines", lambda *given: translated.extend(given[1]) or translate(*given)
    )

    def generate(**texts):
        for name, text in texts.items():
            (tmp_path / f"{name}.yy").write_text("\n".join(text) + "\n")
        translated.clear()
        files, model = [tmp_path / f"{name}.yy" for name in texts], str(toy.folder / "yy-xx")
        bt_hf.generate(files, model, "yy", "xx", tmp_path / "out", method="greedy")
        return datasets.load_dataset(str(tmp_path / "out"), split="train", cache_dir=tmp_path / "cache")

    assert len(generate(old=lines[:2500])) > 2400 and len(translated) == 2500
    # The new file comes first, so that every old line moves.
    corpus = generate(old=lines) if is_appended else generate(new=lines[2500:], old=lines[:2500])
    assert translated == lines[2500:]
    in_order = lines if is_appended else lines[2500:] + lines[:2500]
    assert len(corpus) > 2900 and all(row["translation"]["yy"] == in_order[row["id"] - 1] for row in corpus)


@pytest.mark.parametrize(("before", "after"), [(1000, 1030), (12_000, 13_000)])
def test_a_pair_that_was_trained_on_never_moves_to_dev(tmp_path, before, after):
    store, table = Store(tmp_path, Ranks()), pairs(after, seed=12)

    def dev_of(rows):
        return set(dev_sets.held_out_of(store, "it", store.text_of(rows), ["xx", "yy"]).table["xx"].to_pylist())

    old, new = dev_of(table[:before]), dev_of(table.take(list(reversed(range(after)))))
    assert len(old) == pytest.approx(min(before / 10, 1000), rel=0.3)
    assert not (new - old) & set(table[:before]["xx"].to_pylist())


def test_two_folders_of_one_name_load_their_own_rows_from_a_shared_cache(toy, tmp_path):
    for number, name in enumerate(["dev.yy", "test.yy"]):
        output = tmp_path / str(number) / "synthetic"
        bt_hf.generate(toy.folder / name, str(toy.folder / "yy-xx"), "yy", "xx", output, max_sentences=30)
        corpus = datasets.load_dataset(str(output), split="train", cache_dir=tmp_path / "cache")
        assert [row["yy"] for row in corpus["translation"]] == toy.lines(name)[:30]
