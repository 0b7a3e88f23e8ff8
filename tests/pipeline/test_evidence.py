"""What chooses the model when the user has no dev set, and what the verdict then claims."""

import pytest

import bt_hf
from bt_hf.evaluation.scores import BLEU
from bt_hf.pipeline.folder import load_results
from bt_hf.pipeline.verdict import Cause, verdict_of
from bt_hf.pipeline.wording import in_words
from tests.pipeline.quick import QUICK


def bleu_on_test(results, system=None):
    return results.forward.scores["toy"][system or results.forward.chosen].bleu.score


@pytest.mark.parametrize("overrides", [["data.dev=null", "data.bitext=null"], ["data.dev=none"]])
def test_without_dev_a_round_trip_of_held_out_text_chooses(run, rerun, overrides):
    results = rerun(*overrides, "generate.method=beam")
    forward = results.forward
    assert forward.evidence == "round trip" and "indirect" in results.verdict
    assert forward.chosen == "round 1" and bleu_on_test(results) > bleu_on_test(results, "start") + 10
    assert results.corpora[0].counts.dropped["in a dev or test set"] >= forward.sets["dev"].lines > 30


def test_without_dev_a_harmful_round_is_not_kept(toy, tmp_path):
    models = {"forward": str(toy.folder / "xx-yy"), "backward": str(toy.folder / "yy-xx")}
    harm = ["train.max_steps=10", "train.learning_rate=0.3", "train.specialist=false"]
    results = bt_hf.run(toy.recipe(tmp_path, **models), ["data.dev=none", *harm])
    assert bleu_on_test(results) >= bleu_on_test(results, "start") - 0.2
    assert "Try a `train.learning_rate` below 0.3" in results.verdict


def test_a_bitext_that_the_start_knows_does_not_choose(rerun):
    """The weak model knows every word of the bitext, so no round could beat it there."""
    results = rerun("data.dev=null")
    assert results.forward.memorised and "trained on the bitext" in results.verdict
    assert bleu_on_test(results) > bleu_on_test(results, "start") + 10


def test_a_bitext_that_is_new_to_the_start_gives_the_dev_set(toy, rerun):
    forward = rerun("data.dev=null", f"data.bitext={toy.folder}/more", "train.max_steps=2").forward
    assert (forward.evidence, forward.memorised) == ("held out", False)


def test_plain_fine_tuning_needs_no_dev_set(toy, run, rerun):
    results = rerun("rounds=0", "control=true", "data.dev=none", f"data.bitext={toy.folder}/more")
    assert results.forward.chosen == "control" and results.verdict.startswith("Nothing was checked")
    assert bleu_on_test(results) > bleu_on_test(results, "start") + 10
    assert "trained further on real pairs alone" in (run / "model/README.md").read_text()


def test_the_metric_chooses_checkpoints_and_words_the_verdict(rerun):
    results = rerun("metric=chrF++", *QUICK)
    assert {check.dev.metric for check in results.forward.trainings["round 1"].checks} == {"chrf++"}
    assert " chrF++ on " in results.verdict and "nw:2" in results.forward.scores["toy"]["start"]["chrf++"].signature


def test_a_test_set_that_is_tiny_or_in_dev_is_said_to_be(toy, rerun, tmp_path):
    for language in ("xx", "yy"):
        (tmp_path / f"one.{language}").write_text(toy.lines(f"dev.{language}")[0])
    results = rerun(f"data.test={{toy: {toy.folder}/test, one: {tmp_path}/one}}")
    score = results.forward.scores["one"]["round 1"].bleu
    assert (score.interval, score.p_values) == (None, {})
    assert "too few lines for a test" in results.verdict and "1 of the 1 lines of one are in dev" in results.verdict
    assert "includes what the bitext alone would give" in results.verdict


@pytest.fixture
def judge(toy_run):
    """The toy run's results, and a function that gives their verdict once a test has changed them."""
    results, recipe = load_results(toy_run), bt_hf.load_recipe(toy_run / "recipe.yaml")
    return results, lambda: verdict_of(results, results.forward, recipe)


def test_a_loss_is_never_worded_as_a_gain(judge):
    results, verdict = judge
    scores = results.forward.scores["toy"]
    assert "includes what the bitext" not in str(in_words(verdict()))
    scores["round 1"].bleu.score = scores["start"].bleu.score - 2
    words = in_words(verdict())
    assert words.headline == "Better on dev, but worse on a test set"
    assert "2.0 below the starting model" in words.details


def test_the_advice_names_the_first_cause_that_the_run_measured(judge):
    results, verdict = judge
    forward, counts = results.forward, results.corpora[0].counts
    forward.chosen, forward.scores["dev"]["start"].bleu.score, counts.read, counts.kept = "start", 99, 9000, 9000
    checks = forward.trainings["round 1"].checks
    changes = {
        Cause.LITTLE_TO_LEARN: lambda: checks[0].dev.points.update({BLEU: 98}),
        Cause.FEW_PAIRS: lambda: vars(counts).update(read=300, kept=300),
        Cause.TRAINING_HURT: lambda: checks[0].dev.points.update({BLEU: 50}),
        Cause.HELD_OUT_DEV: lambda: vars(forward).update(evidence="held out"),
        Cause.MANY_DROPPED: lambda: vars(counts).update(kept=100),
        Cause.WEAK_BACKWARD: lambda: vars(results.backward.scores["dev"]["start"].bleu).update(score=20),
    }
    for cause, change in changes.items():
        change()
        assert verdict().cause == cause and "{" not in str(in_words(verdict()))


def test_synthetic_pairs_alone_show_that_the_start_knows_the_bitext(toy, rerun):
    results = rerun("data.dev=null", "data.monolingual=null", f"data.synthetic={toy.folder}/more")
    assert results.forward.memorised and bleu_on_test(results) > bleu_on_test(results, "start") + 10


def test_a_study_refuses_to_choose_by_a_bitext_that_the_start_knows(toy, tmp_path):
    with pytest.raises(bt_hf.BtHfError, match="trained on the bitext.* Give `data.dev`"):
        bt_hf.study("methods", toy.recipe(tmp_path), ["data.dev=null"])
    assert not any(tmp_path.glob("run/stages/train-*"))
