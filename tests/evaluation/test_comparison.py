import json
import random
import subprocess
import sys

import pytest
from sacrebleu import BLEU, CHRF
from sacrebleu.significance import PairedTest

from bt_hf.evaluation.comparison import compare, compare_means, compare_over_seeds, points
from bt_hf.evaluation.metrics import bleu_tokenizer


def damaged(lines, rate, seed, joiner):
    rng = random.Random(seed)
    return [joiner.join(w for w in (line.split() if joiner else line) if rng.random() > rate) for line in lines]


@pytest.mark.parametrize(("language", "joiner"), [("en", " "), ("zh", "")])
def test_scores_intervals_and_p_values_equal_sacrebleus(shared, tmp_path, language, joiner):
    references = (shared / f"data/scripts/ntrex.{language}").read_text().splitlines()
    systems = {"a": damaged(references, 0.2, 1, joiner), "b": damaged(references, 0.19, 2, joiner)}
    for name, lines in (systems | {"ref": references}).items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")

    command = [
        sys.executable,
        "-m",
        "sacrebleu",
        "ref",
        "-i",
        "b",
        "-l",
        f"de-{language}",
        "-m",
        "bleu",
        "chrf",
        "-w",
        "6",
    ]
    printed = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)
    metrics = {"BLEU": BLEU(trg_lang=language, references=[references]), "chrF2": CHRF(references=[references])}
    _, paired = PairedTest(list(systems.items()), metrics, None, test_type="bs")()

    ours = compare(systems, [references], language, baselines=["a"])["b"]
    for score, theirs in zip((ours.bleu, ours.chrf), printed, strict=True):
        assert (round(score.score, 6), score.signature) == (theirs["score"], theirs["signature"])
        assert score.interval == pytest.approx(paired[theirs["name"]][1].ci, abs=1e-4)
        assert score.p_values["a"] == pytest.approx(paired[theirs["name"]][1].p_value, abs=0.0011)


def test_identical_systems_are_not_significantly_different():
    lines = [f"this is sentence number {n} of the set" for n in range(30)]
    scores = compare({"a": damaged(lines, 0.2, 1, " "), "b": damaged(lines, 0.2, 1, " ")}, [lines], "en", ["a"])
    assert scores["b"].bleu.p_values == {"a": 1.0}


def test_unequal_lengths_are_an_error_not_a_score():
    with pytest.raises(ValueError, match="Mismatch"):
        points(["a b c d", "e"], [["a b c d"]], "en", ["bleu"])


@pytest.mark.parametrize(("language", "tokenizer"), [("de", "13a"), ("zho_Hant", "zh"), ("th", "char"), ("km", "char")])
def test_the_tokenizer_suits_the_target_language(language, tokenizer):
    assert bleu_tokenizer(language) == tokenizer


def test_a_gap_that_the_seeds_disagree_on_is_noise():
    rng = random.Random(0)
    references = [" ".join(rng.choices("abcdefghijkl", k=12)) for _ in range(300)]

    def bleu_of_new(*rates):
        systems = {
            name: [damaged(references, rate, seed, " ") for seed, rate in enumerate(own)]
            for name, own in {"old": [0.2] * len(rates), "new": rates}.items()
        }
        found = compare_over_seeds(systems, [references], "en", ["old"])["new"].bleu
        each = [BLEU().corpus_score(lines, [references]).score for lines in systems["new"]]
        assert found.score == pytest.approx(sum(each) / len(each))
        return found

    steady, erratic = bleu_of_new(0.17, 0.17, 0.17), bleu_of_new(0.02, 0.26, 0.26)
    assert abs(steady.score - erratic.score) < 2 and erratic.interval > 3 * steady.interval
    assert steady.p_values["old"] < 0.05 < erratic.p_values["old"]


def test_chrf_plus_plus_and_several_references_equal_sacrebleus(shared):
    lines = (shared / "data/scripts/ntrex.en").read_text().splitlines()
    ours = damaged(lines, 0.2, 1, " ")
    references = [damaged(lines, 0.1, 2, " "), [None, *damaged(lines, 0.1, 3, " ")[1:]]]
    scores = compare({"a": ours}, references, "en", [], ["bleu", "chrf", "chrf++"])["a"]
    for metric, scorer in (("bleu", BLEU()), ("chrf", CHRF()), ("chrf++", CHRF(word_order=2))):
        assert scores[metric].score == scorer.corpus_score(ours, references).score
        assert scores[metric].signature == str(scorer.get_signature())
    assert scores.bleu.score > points(ours, references[:1], "en", ["bleu"])["bleu"]


def test_a_set_too_small_for_a_test_gets_no_interval_or_p_value():
    scores = compare(
        {"a": ["one two three four five"], "b": ["one two three four six"]}, [["one two three four six"]], "en", ["a"]
    )
    assert (str(scores["b"].bleu), scores["b"].bleu.p_values) == ("100.0", {})


def test_means_of_segment_scores_get_a_paired_test():
    rng = random.Random(0)
    base = [rng.uniform(20, 90) for _ in range(200)]
    systems = {"a": base, "steady": [x + rng.gauss(1, 1) for x in base], "noisy": [x + rng.gauss(0, 20) for x in base]}
    scores = compare_means(systems, "signature", ["a"])
    assert scores["a"].score == pytest.approx(sum(base) / 200) and scores["a"].interval > 2
    assert scores["steady"].p_values["a"] < 0.01 and scores["noisy"].p_values["a"] > 0.05
