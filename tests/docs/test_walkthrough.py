"""Every recipe, command and program of docs/walkthrough.md, with the captions models served under OPUS-MT's names."""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from transformers import AutoTokenizer

import bt_hf
from benchmarks.quality import written
from tests.hub.conftest import hub  # noqa: F401

PAGE = (Path(__file__).parents[2] / "docs/walkthrough.md").read_text()
SECTIONS = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])
MEMORY, NEW_LANGUAGE, MONOLINGUAL, DEPLOY = SECTIONS  # a new section needs a test


@pytest.fixture
def lines(shared):
    return lambda name, start, stop: (shared / "data" / name).read_text().splitlines()[start:stop]


@pytest.fixture
def follow(hub, shared, tmp_path):  # noqa: F811
    for pair in ("en-de", "de-en"):
        files = {file.name: file.read_bytes() for file in (shared / f"models/captions-{pair}").iterdir()}
        hub.add("model", f"Helsinki-NLP/opus-mt-{pair}", files)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def follow(section):
        """What each block prints. Only training is changed: it is cut short, and has no replay or blend."""
        printed = []
        for language, code in re.findall(r"```(\w*)\n(.*?)```", SECTIONS[section], re.DOTALL):
            if language == "yaml":
                (tmp_path / code.split()[1]).write_text(code + "train: {max_steps: 4, specialist: true}\n")
                continue
            command = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}[language]
            ended = subprocess.run([*command, code], cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert ended.returncode == 0, ended.stderr
            printed.append(ended.stdout)
        return printed

    return follow


def test_a_translation_memory_becomes_a_deployed_model(follow, lines, tmp_path):
    def unit(*texts):
        sides = zip(("en-US", "de-DE"), map(escape, texts), strict=True)
        return "<tu>" + "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in sides) + "</tu>"

    units = map(unit, lines("captions/rest.en", 0, 400), lines("captions/rest.de", 0, 400), strict=True)
    written(tmp_path, {"memory.tmx": ['<tmx version="1.4"><header srclang="en-US"/><body>', *units, "</body></tmx>"]})
    manuals = lines("captions/rest.de", 400, 600)
    written(tmp_path / "manuals", {"pump.txt": manuals[:100], "valve.txt": manuals[100:]})
    _, run, translation = follow(MEMORY)
    assert len((tmp_path / "kept.tsv").read_text().splitlines()) > 390
    assert "control" in run and (tmp_path / "runs/manuals/report.html").exists()
    assert translation.startswith("Ein Mann") and follow(DEPLOY)[-1].startswith("Ein Mann")


def test_a_model_learns_a_new_language_and_declares_it(follow, lines, tmp_path):
    for code in ("en", "cs"):
        written(tmp_path / "czech", {f"train.{code}": lines(f"czech/bitext.{code}", 0, 200)})
        written(tmp_path / "czech", {f"test.{code}": lines(f"czech/test.{code}", 0, 30)})
    written(tmp_path / "czech", {"mono.cs": lines("czech/bitext.cs", 200, 300)})
    (run,) = follow(NEW_LANGUAGE)
    assert re.search(r"czech +start", run) and re.search(r"czech +round 1", run)
    forward, model = bt_hf.status(tmp_path / "runs/czech").results.forward, tmp_path / "runs/czech/model"
    assert forward.scores["czech"][forward.chosen].chrf.score > 18 and forward.drift is None
    assert not any(training.replay_share or training.dropped for training in forward.trainings.values())

    tokenizer = AutoTokenizer.from_pretrained(model)
    assert tokenizer.target_lang == "cs" and tokenizer.unk_token_id not in tokenizer(text_target="Muž běží.").input_ids
    assert "Translates English to Czech" in (model / "README.md").read_text()
    assert "ž" in bt_hf.translate(["A man and a woman."], str(model), "en", "cs")[0]


def test_monolingual_text_alone(follow, lines, tmp_path):
    written(tmp_path, {"articles.de": lines("captions/rest.de", 0, 400)})
    for code in ("en", "de"):
        written(tmp_path, {f"checked.{code}": lines(f"captions/test.{code}", 0, 40)})
    run, scores = follow(MONOLINGUAL)
    assert "round trip" in run
    assert "Helsinki-NLP/opus-mt-en-de" in scores and "runs/articles/model" in scores
