import shutil
import subprocess

import pyarrow.parquet as pq
import pytest
from safetensors.torch import load_file

import bt_hf
from bt_hf.errors import BtHfError, HubError
from bt_hf.evaluation.significance import RESAMPLES
from bt_hf.models import scratch
from bt_hf.pipeline.studies.findings import verdict
from bt_hf.pipeline.studies.study import _winner
from tests.fitting import recipe_with
from tests.launching import BT_HF, Launch, command_for
from tests.pipeline.quick import write_pairs
from tests.toy import SIZE, XX, pairs

METHODS = ["bitext only", "deep fusion", "empty-source", "greedy", "beam", "top-k", "sampling", "beam-noise", "tagged"]


def stages_made(results, verb):
    return [timing for timing in results.timings if timing.stage.startswith(verb) and not timing.reused]


@pytest.fixture
def methods(toy_study):
    return bt_hf.status(toy_study).studies["methods"]


def test_every_method_trains_for_the_same_steps_and_each_search_is_decoded_once(methods):
    assert list(methods.variants) == METHODS
    assert (
        len({(v.training.steps, v.training.planned_steps, v.training.batch_tokens) for v in methods.variants.values()})
        == 1
    )
    assert len(stages_made(methods, "Back-translating")) == 4
    assert len(stages_made(methods, "Training")) <= len(METHODS)  # two that find the same pairs share a training
    assert len({variant.training.dropout for variant in methods.variants.values()}) == 1
    vocabularies = {tuple(variant.training.new_characters) for variant in methods.variants.values()}
    assert len(stages_made(methods, "Tokenizing real")) == len(vocabularies) <= 3  # sampling writes odd letters
    assert [variant.synthetic_pairs > 500 for variant in methods.variants.values()] == [False] * 2 + [True] * 7

    dev = methods.scores["dev"]
    assert dev[methods.winner].bleu.score == max(scores.bleu.score for scores in dev.values())
    assert methods.gap(methods.winner, "bitext only").is_sure and "bitext only" not in methods.tied
    assert all([dev[name].bleu.score] == variant.by_seed("dev") for name, variant in methods.variants.items())

    richness = methods.richness
    assert list(richness) == ["human", *METHODS[3:]] and richness["tagged"] == richness["greedy"]
    assert min(richness["sampling"].perplexity, richness["beam-noise"].perplexity) > richness["beam"].perplexity


def test_the_verdict_says_when_the_lead_is_noise_or_the_start_is_better(methods):
    dev, winner = methods.scores["dev"], methods.winner
    for scores in dev.values():
        scores.bleu.p_values = dict.fromkeys(scores.bleu.p_values, 0.01)
    assert verdict(methods).startswith(f"Winner: {winner}.")
    dev[winner].bleu.p_values["empty-source"] = 0.3
    assert "may be noise" in verdict(methods) and "tell apart: empty-source." in verdict(methods)
    dev["start"].bleu.score = 101
    assert "does not beat the starting model" in verdict(methods)


def test_p_values_are_corrected_for_the_number_of_variants(methods):
    assert methods.comparisons == len(METHODS)
    assert methods.gap(methods.winner, "bitext only").p_value == pytest.approx(len(METHODS) / (RESAMPLES + 1))


def test_deep_fusion_trains_as_the_others_do_and_never_wins(methods, toy_study):
    fusion, plain = methods.variants["deep fusion"], methods.variants["bitext only"]
    assert fusion.training.learning_rate == plain.training.learning_rate
    weights = load_file(toy_study / fusion.runs[0].forward.models["control"] / "model.safetensors")
    assert weights["deep_fusion.projection.weight"].any()

    methods.scores["dev"]["deep fusion"].bleu.score = 101
    assert _winner(methods.variants, methods.scores, recipe_with()) == methods.winner
    assert f"cannot win. On dev it is +{methods.gap('deep fusion', methods.winner).points:.1f} over" in verdict(methods)
    assert "Passed over" not in verdict(methods)


def test_a_moved_study_goes_on_and_its_winners_recipe_finds_its_work_done(toy_study, methods, tmp_path):
    output = shutil.copytree(toy_study.parent, tmp_path / "moved") / "run"
    shutil.rmtree((output / methods.variants["top-k"].runs[0].forward.models["round 1"]).parent)
    printed = subprocess.run([*BT_HF, "study", "methods", output.parent / "toy.yaml"], capture_output=True, text=True)
    again = bt_hf.status(output).studies["methods"]
    assert [timing.variant for timing in stages_made(again, "Training")] == ["top-k"]
    assert again.scores == methods.scores and methods.verdict in printed.stdout and "perplexity" in printed.stdout
    assert bt_hf.status(output / "studies/methods").state == "finished"
    with pytest.raises(HubError, match="winner.yaml"):
        bt_hf.publish(output, "owner/name", dry_run=True)

    results = bt_hf.run(output / "studies/methods/winner.yaml")
    assert not stages_made(results, ("Training", "Back-translating")) and (output / "model").is_dir()
    assert results.forward.scores["dev"]["round 1"].bleu.score == methods.scores["dev"][methods.winner].bleu.score


def test_resources_trains_both_directions_from_scratch_on_nested_cuts_with_one_dev(toy, tmp_path, monkeypatch):
    monkeypatch.setitem(scratch.SIZES, "tiny", SIZE)
    overrides = [
        f"data.bitext={write_pairs(pairs(600, seed=8), tmp_path / 'bitext')}",
        *("data.dev=null", "data.test=null", "study.sizes=[300, 5000]", "generate.max_sentences=100"),
        *("scratch={max_steps: 150, batch_tokens: 768, learning_rate: 8e-3}", "train.max_steps=2"),
    ]
    results = bt_hf.study("resources", toy.recipe(tmp_path, forward="./missing"), overrides)
    dev = next(iter(results.variants.values())).runs[0].forward.sets["dev"].lines
    variants, arms = results.variants.values(), ["bitext only", "beam", "sampling", "beam-noise"]
    assert [(v.arm, v.size, v.real_pairs) for v in variants] == [(a, n, n) for n in (300, 600 - dev) for a in arms]
    assert len(stages_made(results, "Training start")) == 4
    assert len({(tmp_path / "run" / v.runs[0].forward.sets["dev"].source).read_text() for v in variants}) == 1
    assert "With 300 pairs, " in results.verdict and f"With {600 - dev} pairs, " in results.verdict
    shutil.rmtree(tmp_path / "run/stages")
    assert bt_hf.dry_run(tmp_path / "run/studies/resources/winner.yaml").cleaning["bitext"].kept >= 300
    assert "pairs in the bitext" in (tmp_path / "run/studies/resources/report.html").read_text()


def test_real_vs_synthetic_back_translates_the_very_pairs_that_it_adds_on_two_ranks(toy, tmp_path):
    more = write_pairs(pairs(300, seed=8), tmp_path / "more")
    (tmp_path / "other.yy").write_text("\n".join(pairs(300, 9, XX[:10])["yy"].to_pylist()))
    overrides = [
        f"data.bitext=[{toy.folder}/bitext, {more}]",
        f"data.monolingual.yy={tmp_path}/other.yy",
        f"study.other_dev={write_pairs(pairs(30, 10, XX[:10]), tmp_path / 'other-dev')}",
        *("study.amounts=200", "study.seeds=2", "generate.method=greedy", "data.test=null"),
        *("train.max_steps=50", "train.check_every=50"),
    ]
    command = [*command_for(2)[:-1], "-m", "bt_hf", "study", "real-vs-synthetic", toy.recipe(tmp_path), *overrides]
    assert Launch(command, tmp_path / "log").finish().count("share of the real pairs' gain") == 1

    output = tmp_path / "run"
    results = bt_hf.status(output).studies["real-vs-synthetic"]
    base, real, targets, _ = results.variants.values()
    assert (base.real_pairs, real.real_pairs, targets.real_pairs, targets.synthetic_pairs) == (199, 399, 199, 200)
    added = {
        line for file in output.glob("stages/subset-*/1.parquet") for line in pq.read_table(file)["yy"].to_pylist()
    }
    drawn = {
        line
        for file in output.glob("stages/subset-*/0.parquet")
        if (rows := pq.read_table(file)).column_names == ["yy"]
        for line in rows["yy"].to_pylist()
    }
    assert drawn == added and {pair["yy"] for pair in targets.runs[0].corpora[0].samples} <= added

    assert results.seeds == [1, 2] and real.runs[0].forward.models != real.runs[1].forward.models
    bleu = {name: sum(variant.by_seed("dev")) / 2 for name, variant in results.variants.items()}
    gains = {name: score - bleu["bitext only"] for name, score in bleu.items()}
    shares = results.recovered["dev"]
    assert shares["their targets, 200"] == pytest.approx(gains["their targets, 200"] / gains["real pairs, 200"])
    assert shares["their targets, 200"] > 0.7 and shares["other text, 200"] < 0.2
    assert set(results.recovered["other dev"].values()) == {None}  # the start already knows those words
    assert f"recovers {shares['their targets, 200']:.0%}" in results.verdict


def test_no_rounds_train_on_the_bitext_alone(toy, tmp_path):
    bitext = write_pairs(pairs(300, seed=8), tmp_path / "bitext")
    overrides = [f"data.bitext={bitext}", "data.monolingual=null", "train.max_steps=30"]
    results = bt_hf.run(toy.recipe(tmp_path, rounds=0, control=True, backward="./missing"), overrides)
    assert results.verdict.startswith("Better: control") and not results.corpora
    card = (tmp_path / "run/model/README.md").read_text()
    assert "on real pairs alone" in card and "machine-made" not in card


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("method", [], "no study `method`. Use methods, resources"),
        ("methods", ["data.dev=none"], "needs a dev set"),
        ("methods", ["data.bitext=null"], "needs `data.bitext`"),
        ("methods", ["study.other_dev=missing"], "`study.other_dev`"),
        ("methods", ["study.language_model=./missing"], "`study.language_model`: There is no model folder"),
        ("resources", ["study.sizes=[80000, 640000]"], "`study.sizes`: there are only 199 clean pairs"),
        ("real-vs-synthetic", ["study.base=199"], "Lower `study.base`"),
        ("real-vs-synthetic", ["study.amounts=[500, 600]"], "only 133 clean pairs beyond the base"),
    ],
)
def test_a_study_that_cannot_work_is_refused_before_any_long_work(toy, tmp_path, name, overrides, message):
    with pytest.raises(BtHfError, match=message):
        bt_hf.study(name, toy.recipe(tmp_path), overrides)
    assert not [*tmp_path.glob("run/stages/tra*"), *tmp_path.glob("run/stages/score*")]
