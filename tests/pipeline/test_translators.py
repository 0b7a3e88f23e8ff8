"""Rounds whose synthetic pairs come from a server, or from elsewhere."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bt_hf
from bt_hf.errors import CorpusError, RecipeError
from tests.pipeline.quick import files_in
from tests.prompting.stand_in import StandIn
from tests.toy import WORDS, pairs

BACKWARD = {target: source for source, target in WORDS.items()}


def word_for_word(sentence):
    return " ".join(BACKWARD.get(word, word) for word in sentence.split())


def gain(results):
    scores = results.forward.scores["toy"]
    return scores[results.forward.chosen].bleu.score - scores["start"].bleu.score


def test_a_round_through_a_server_gains_and_shares_neither_address_nor_key(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("BT_HF_API_KEY", key := "sk-very-secret")
    with StandIn(word_for_word, key=key) as server:
        recipe = toy.recipe(tmp_path, backward=server.settings())
        foreseen = sum(job.usage.requests for job in bt_hf.dry_run(recipe).jobs if job.usage)
        assert not server.sentences
        results = bt_hf.run(recipe, [f"data.monolingual.xx={toy.folder}/mono.xx", "rounds=2"])
        assert len(server.sentences) == pytest.approx(foreseen, abs=5)
        with pytest.raises(RecipeError, match="cannot do beam search"):
            bt_hf.run(recipe, ["generate.method=beam"])

    assert gain(results) > 25 and list(results.forward.trainings) == ["round 1"]
    assert results.backward.scores["dev"]["start"].bleu.score > 99 and not results.backward.trainings
    assert not any(key.encode() in content for content in files_in(tmp_path).values())
    cards = [repo.card for repo in bt_hf.publish(tmp_path / "run", "owner/name", dry_run=True).repos]
    for page in [*cards, (tmp_path / "run/report.html").read_text()]:
        assert server.model in page and "127.0.0.1" not in page
    assert all("greedy search" in card and "licence can limit" in card for card in cards)


def test_a_run_stops_before_training_if_nearly_all_back_translations_are_dropped(toy, tmp_path):
    answers = {line: word_for_word(line) for line in toy.lines("dev.yy") + toy.lines("mono.yy")[:6]}
    with StandIn(answers) as server, pytest.raises(CorpusError, match=r"fit to train on: 6 of 100 \(dropped 94 empty"):
        bt_hf.run(toy.recipe(tmp_path, backward=server.settings()), ["generate.max_sentences=100"])
    assert not any(tmp_path.glob("run/stages/train-*"))


@pytest.mark.parametrize("name", ["made.tsv", "made.parquet"])
def test_pairs_made_elsewhere_are_filtered_and_tagged_like_our_own(toy, tmp_path, name):
    rows = pairs(600, seed=13).select(["xx", "yy"]).to_pylist()
    rows += [{"xx": "balo balo balo balo balo", "yy": "picu pihu piju piwu sicu"}]
    rows += [{language: toy.lines(f"test.{language}")[0] for language in ("xx", "yy")}]
    (tmp_path / "made.tsv").write_text("".join(f"{row['xx']}\t{row['yy']}\n" for row in rows))
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "made.parquet")

    results = bt_hf.run(toy.recipe(tmp_path), [f"data.synthetic={tmp_path / name}", "data.monolingual=null"])
    dropped = {reason for counts in results.cleaning.values() for reason in counts.dropped}
    assert gain(results) > 25 and {"looping", "in a dev or test set"} <= dropped
    assert "<BT>" in (tmp_path / "run/model/vocab.json").read_text()
    assert "their maker is unknown" in (tmp_path / "run/model/README.md").read_text()
