"""Short rounds with the captions models, on text that they were not made for."""

import gzip
import random

import pytest

import bt_hf


@pytest.fixture
def round_on(shared, tmp_path):
    def run(target, rows, **settings):
        """`rows` are English and `target`. They are cut into bitext, monolingual text and dev."""
        for name, part in {"bitext": rows[:600], "mono": rows[600:900], "dev": rows[900:1000]}.items():
            for side, language in enumerate(("en", target)):
                (tmp_path / f"{name}.{language}").write_text("".join(f"{row[side]}\n" for row in part))
        data = {name: tmp_path / name for name in ("bitext", "dev")}
        data["monolingual"] = {target: tmp_path / f"mono.{target}"}
        models = {"forward": str(shared / "models/captions-en-de"), "backward": str(shared / "models/captions-de-en")}
        return bt_hf.run(
            bt_hf.Recipe(source="en", target=target, output=tmp_path / "run", data=data, **models, **settings)
        )

    return run


def test_by_default_a_model_keeps_what_it_knew_and_a_specialist_does_not(shared, round_on, tmp_path):
    text = gzip.decompress((shared / "data/tatoeba/en-de.tsv.gz").read_bytes()).decode()
    rows = random.Random(0).sample([line.split("\t") for line in text.splitlines()], 1000)
    specialist = round_on("de", rows, train={"max_steps": 60, "specialist": True}).forward
    kept = round_on("de", rows, train={"max_steps": 60}).forward
    assert (specialist.trainings["round 1"].replay_share, specialist.trainings["round 1"].blend) == (0, 1)
    assert kept.trainings["round 1"].replay_share > 0.2 and kept.chosen == "round 1"
    assert kept.drift.bleu > specialist.drift.bleu + 15
    for page in ("model/README.md", "report.html"):
        assert f"{kept.drift.bleu:.0f} BLEU, where 100 is no change" in (tmp_path / "run" / page).read_text()


def test_a_language_that_the_models_lack_is_refused_with_the_remedy(shared, round_on):
    rows = list(zip(*((shared / f"data/czech/bitext.{c}").read_text().splitlines() for c in ("en", "cs")), strict=True))
    with pytest.raises(bt_hf.BtHfError, match="new_languages"):
        round_on("cs", rows)
