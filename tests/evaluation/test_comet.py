import sys

import pytest

import bt_hf
from bt_hf.errors import RunError
from bt_hf.evaluation import comet

# It takes the arguments, reads the files and writes the JSON as unbabel-comet 2.2.7 does.
STAND_IN = """
import argparse, difflib, json, os, sys

parser = argparse.ArgumentParser()
for option in ("-s", "-r", "--model", "--to_json"):
    parser.add_argument(option)
parser.add_argument("-t", nargs="+")
for flag in ("--quiet", "--only_system"):
    parser.add_argument(flag, action="store_true")
given = parser.parse_args()
if given.model == "missing":
    raise KeyError("Model 'missing' not supported by COMET.")
if "WORLD_SIZE" in os.environ:
    sys.exit("Waiting for the other ranks.")

def lines(file):
    return [line.strip() for line in open(file, encoding="utf-8")]

def score(made, real):
    return float("nan") if made == "NaN" else difflib.SequenceMatcher(None, made, real).ratio()

rows = {file: zip(lines(given.s), lines(file), lines(given.r)) for file in given.t}
scored = {file: [{"COMET": score(made, real)} for _, made, real in row] for file, row in rows.items()}
json.dump(scored, open(given.to_json, "w"))
"""


def stand_in_comet(folder, monkeypatch, options=""):
    """Put a `comet-score` in place that scores by shared characters."""
    program = folder / "comet-score"
    program.write_text(f"#!{sys.executable}{STAND_IN}")
    program.chmod(0o755)
    monkeypatch.setenv("BT_HF_COMET", f"{program} {options}")


def test_each_system_gets_a_score_for_each_segment(tmp_path, monkeypatch):
    stand_in_comet(tmp_path, monkeypatch)
    monkeypatch.setenv("WORLD_SIZE", "2")
    systems = {"a/b": ["x y", "", "ä"], "-t": ["x\ry", "z", "q"]}
    scores = comet.segment_scores(["1\n1", "2", "3"], systems, ["x y", "z", "ä"])
    assert {name: row.tolist() for name, row in scores.items()} == {"a/b": [1, 0, 1], "-t": [1, 1, 0]}
    assert comet.signature() == "nrefs:1|model:Unbabel/wmt22-comet-da"


def test_a_signature_names_a_checkpoint_without_its_path(tmp_path, monkeypatch):
    stand_in_comet(tmp_path, monkeypatch, "--model /home/me/mine/checkpoints/model.ckpt")
    assert comet.signature() == "nrefs:1|model:mine/checkpoints/model.ckpt"


def test_a_missing_command_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.delenv("BT_HF_COMET", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RunError, match="pip install unbabel-comet"):
        comet.require_comet()


def test_a_model_that_cannot_be_had_shows_in_the_check(tmp_path, monkeypatch):
    stand_in_comet(tmp_path, monkeypatch, "--model missing")
    with pytest.raises(RunError, match="Model 'missing' not supported"):
        comet.require_comet()


def test_nan_is_no_score(tmp_path, monkeypatch):
    stand_in_comet(tmp_path, monkeypatch)
    with pytest.raises(RunError, match="a number for every segment"):
        comet.segment_scores(["a"], {"system": ["NaN"]}, ["b"])


def test_evaluate_tests_comet_and_chrf_plus_plus_against_the_first_model(toy, tmp_path, monkeypatch):
    stand_in_comet(tmp_path, monkeypatch)
    weak, strong = (str(toy.folder / name) for name in ("weak-xx-yy", "xx-yy"))
    scores = bt_hf.evaluate(toy.folder / "test", [weak, strong], "xx", "yy", metrics=["comet", "chrf++"])
    assert scores[strong]["comet"].score > 99 > scores[weak]["comet"].score > 30
    assert scores[strong]["comet"].p_values[weak] < 0.01 and "nw:2" in scores[weak]["chrf++"].signature
