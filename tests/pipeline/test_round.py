import json
import logging

import datasets
import pytest
import sacrebleu
from safetensors.torch import load_file
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import bt_hf
from bt_hf.errors import CorpusError, RecipeError
from bt_hf.pipeline import rounds
from bt_hf.pipeline.folder import load_results
from tests.pipeline.quick import QUICK, redone


def test_a_round_teaches_the_words_that_only_the_monolingual_text_has(toy_run):
    results = load_results(toy_run)
    scores = results.forward.scores["toy"]
    assert results.forward.chosen == "round 1"
    assert scores["round 1"].bleu.score > 25 + max(scores["start"].bleu.score, scores["control"].bleu.score)
    assert max(scores["round 1"].bleu.p_values[baseline] for baseline in ("start", "control")) < 0.01
    assert results.verdict.startswith("Better: round 1")
    assert f"{scores['round 1'].bleu.score:.1f} BLEU" in (toy_run / "report.html").read_text()
    assert results.forward.trainings["control"].steps == results.forward.trainings["round 1"].steps == 80
    assert results.backward.scores["dev"]["start"].bleu.score > 90


def test_the_model_scores_the_same_in_plain_transformers(toy, toy_run):
    tokenizer, model = (auto.from_pretrained(toy_run / "model") for auto in (AutoTokenizer, AutoModelForSeq2SeqLM))
    output = model.generate(**tokenizer(toy.lines("test.xx"), return_tensors="pt", padding=True))
    bleu = sacrebleu.corpus_bleu(tokenizer.batch_decode(output, skip_special_tokens=True), [toy.lines("test.yy")])
    reported = json.loads((toy_run / "results.json").read_text())["forward"]["scores"]["toy"]["round 1"]["bleu"]
    assert bleu.score == pytest.approx(reported["score"])


def test_the_corpus_loads_with_clean_sources_and_the_users_own_targets(toy, toy_run, tmp_path):
    corpus = datasets.load_dataset(str(toy_run / "synthetic"), split="train", cache_dir=tmp_path)
    assert corpus.features["translation"] == datasets.Translation(["xx", "yy"])
    assert len(corpus) == load_results(toy_run).corpora[0].counts.kept > 590
    assert all(row["translation"]["yy"] == toy.lines("mono.yy")[row["id"] - 1] and row["score"] < 0 for row in corpus)
    assert not any("<" in row["xx"] for row in corpus["translation"])


def test_a_rerun_does_nothing_again_even_from_the_resolved_recipe_of_a_moved_folder(rerun, toy_run, tmp_path):
    results = bt_hf.run(tmp_path / "run/recipe.yaml")
    assert redone(results) == set()
    assert results.forward.scores == load_results(toy_run).forward.scores


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("generate.noise=true", {"Extending"}),
        ("generate.search=beam", {"Back-translating", "Filtering", "Counting"}),
    ],
)
def test_a_changed_setting_redoes_only_what_depends_on_it(rerun, override, expected):
    assert redone(rerun(override, "train.max_steps=2")) == expected | {"Tokenizing", "Training", "Translating"}


def test_a_changed_file_is_noticed_by_content_and_equal_cleaned_text_is_not_translated_again(rerun, toy, tmp_path):
    lines, mono = toy.lines("mono.yy"), tmp_path / "mono.yy"
    mono.write_text("\n".join(lines + lines[:5]))
    assert redone(rerun(f"data.monolingual.yy={mono}")) == {"Reading", "Cleaning", "Counting"}
    mono.write_text("\n".join(lines[:50]))
    assert rerun(f"data.monolingual.yy={mono}", "train.max_steps=2").corpora[0].counts.read == 50


def test_a_round_that_harms_hands_back_the_starting_model_and_says_why(toy, tmp_path, caplog):
    models = {"forward": str(toy.folder / "xx-yy"), "backward": str(toy.folder / "weak-yy-xx")}
    results = bt_hf.run(toy.recipe(tmp_path, **models), ["train.max_steps=20", "train.learning_rate=0.03"])
    assert results.forward.chosen == "start"
    assert "starting model was kept" in results.verdict and "weak backward model" in results.verdict
    assert "weak backward model" in caplog.text
    kept, start = (load_file(f / "model.safetensors") for f in (tmp_path / "run/model", toy.folder / "xx-yy"))
    assert all(kept[name].equal(start[name]) for name in start)


def test_dev_and_test_sentences_never_reach_training(toy, tmp_path, monkeypatch):
    for language in ("xx", "yy"):
        leaked = [line.upper() + "!" for line in toy.lines(f"dev.{language}")[:9]] + toy.lines(f"test.{language}")[:9]
        for name in ("bitext", "mono"):
            (tmp_path / f"{name}.{language}").write_text("\n".join(leaked + toy.lines(f"{name}.{language}")))
    seen, fine_tune = [], rounds.fine_tune
    monkeypatch.setattr(rounds, "fine_tune", lambda *given: seen.extend(given[3]) or fine_tune(*given))
    overrides = [f"data.bitext={tmp_path}/bitext", f"data.monolingual.yy={tmp_path}/mono.yy", *QUICK]
    results = bt_hf.run(toy.recipe(tmp_path), overrides)
    trained_on = {line.lower().strip("!") for corpus in seen for line in corpus.pairs.table["yy"].to_pylist()}
    assert len(trained_on) > 200 and not trained_on & {*toy.lines("dev.yy"), *toy.lines("test.yy")}
    assert all(counts.dropped["in a dev or test set"] >= 18 for counts in results.cleaning.values())


def test_a_general_dev_set_vetoes_a_model_that_forgot(toy, tmp_path):
    # In "general" text the words keep the weak model's own translations, so learning the right ones loses there.
    (tmp_path / "general.xx").write_text("\n".join(toy.lines("mono.xx")[:60]))
    own = bt_hf.translate(toy.lines("mono.xx")[:60], str(toy.folder / "weak-xx-yy"), "xx", "yy")
    (tmp_path / "general.yy").write_text("\n".join(own))
    results = bt_hf.run(toy.recipe(tmp_path), [f"data.general_dev={tmp_path}/general"])
    dev = results.forward.scores["dev"]
    assert dev["round 1"].bleu.score > dev["start"].bleu.score and results.forward.chosen == "start"
    assert "on the general dev set" in results.verdict
    assert not any(check.dev.allowed for check in results.forward.trainings["round 1"].checks)


def test_empty_source_needs_no_backward_model(toy, tmp_path):
    results = bt_hf.run(toy.recipe(tmp_path, backward="./missing"), ["generate.method=empty-source", *QUICK])
    assert results.backward is None and results.forward.trainings["round 1"].real_share == 0.5
    assert {pair["xx"] for pair in results.corpora[0].samples} == {""}


def test_an_earlier_corpus_replaces_generation_but_only_in_its_own_direction(toy, toy_run, tmp_path):
    overrides = [f"data.synthetic={toy_run}/synthetic", "data.monolingual=null", "backward=./missing"]
    results = bt_hf.run(toy.recipe(tmp_path), overrides)
    assert (
        results.forward.scores["toy"]["round 1"].bleu.score
        == load_results(toy_run).forward.scores["toy"]["round 1"].bleu.score
    )
    with pytest.raises(CorpusError, match="holds machine-made xx with real yy"):
        bt_hf.run(toy.recipe(tmp_path, source="yy", target="xx"), overrides)


def test_a_run_may_not_start_from_the_model_that_it_replaces(rerun, tmp_path):
    with pytest.raises(RecipeError, match="would replace"):
        rerun(f"forward={tmp_path}/run/model")


def test_indonesian_does_not_clash_with_the_id_column(toy, tmp_path):
    for name in ("bitext", "dev"):
        (tmp_path / f"{name}.id").write_text("\n".join(f"Saya makan {line}" for line in toy.lines(f"{name}.xx")[:5]))
        (tmp_path / f"{name}.yy").write_text("\n".join(toy.lines(f"{name}.yy")[:5]))
    data = {"monolingual": {"yy": str(toy.folder / "mono.yy")}, "bitext": "bitext", "dev": "dev"}
    bt_hf.run(toy.recipe(tmp_path, source="id", data=data), [*QUICK, "clean.language=false"])
    row = datasets.load_dataset(str(tmp_path / "run/synthetic"), split="train", cache_dir=tmp_path / "cache")[0]
    assert row["id"] == 1 and set(row["translation"]) == {"id", "yy"}


def test_the_vocabulary_grows_by_the_characters_of_the_training_text(toy, run, rerun, tmp_path, caplog):
    caplog.set_level(logging.INFO, "bt_hf")
    (tmp_path / "bitext.xx").write_text("\n".join(toy.lines("bitext.xx")))
    (tmp_path / "bitext.yy").write_text("\n".join(toy.lines("bitext.yy")).replace("p", "ł"))
    results = rerun("rounds=0", "control=true", f"data.bitext={tmp_path}/bitext", "data.dev=none")
    training = results.forward.trainings["control"]
    assert (training.new_characters, training.dropped) == (["ł"], {}) and ": ł" in caplog.text
    assert "added these characters to the vocabulary: ł" in (run / "model/README.md").read_text()
    assert "ł" in (run / "translations/xx-yy/toy/control.txt").read_text()
