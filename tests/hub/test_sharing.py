"""One person publishes, and another builds on it."""

import json
import re
import shutil

import pytest
from datasets import load_dataset
from huggingface_hub import constants

import bt_hf
from bt_hf.api.publishing import publish
from bt_hf.errors import CorpusError, HubError
from bt_hf.files import lines_in
from bt_hf.recipe import to_yaml

NAME = "tester/toy"
CORPUS = f"{NAME}-synthetic"
BRIEF = {"max_steps": 4, "batch_tokens": 256, "learning_rate": 1e-4}


def run_snippet(card):
    names = {}
    exec(re.search(r"```python\n(.*?)```", card.decode(), re.DOTALL)[1], names)
    return names


def test_a_published_round_is_loaded_and_trained_further_from_an_empty_cache(hub, toy, run, tmp_path):
    publish(run, NAME, public=True)
    model, corpus = hub.repos["model", NAME], hub.repos["dataset", CORPUS]
    shutil.rmtree(constants.HF_HOME, ignore_errors=True)
    local = load_dataset(str(run / "synthetic"), split="train")

    pairs = run_snippet(corpus.files()["README.md"])["pairs"]
    assert pairs.features["translation"].languages == ["xx", "yy"]
    assert [row["yy"] for row in pairs["translation"]] == toy.lines("mono.yy")
    assert list(load_dataset(CORPUS, split="train", streaming=True)) == list(pairs) == list(local)
    scored = lines_in(run / bt_hf.status(run).results.forward.translations["toy"]["round 1"])
    translated = run_snippet(model.files()["README.md"])["translate"](toy.lines("test.xx"))
    assert sum(ours == theirs for ours, theirs in zip(scored, translated, strict=True)) >= 55

    shutil.rmtree(constants.HF_HUB_CACHE)
    for language in ("xx", "yy"):  # a dev set that overlaps the corpus
        (tmp_path / f"dev.{language}").write_text("".join(f"{row[language]}\n" for row in pairs[:20]["translation"]))
    data = {"synthetic": f"hf://datasets/{CORPUS}", "dev": str(tmp_path / "dev")}
    recipe = toy.recipe(tmp_path / "second", forward=f"{NAME}@round-1", backward=None, data=data, train=BRIEF)
    results = bt_hf.run(recipe)

    output = recipe.parent / "run"
    assert results.corpora == [] and results.backward is None
    assert results.cleaning["pairs of synthetic corpus 1"].kept == len(pairs) - 20
    vocabulary = json.loads((output / results.forward.models["round 1"] / "vocab.json").read_text())
    assert "<BT>" in vocabulary and vocabulary == json.loads(model.files()["vocab.json"])
    (card,) = (repo.card for repo in publish(output, "tester/next", dry_run=True).repos)
    assert f"base_model: {NAME}\n" in card and f"synthetic: hf://datasets/{CORPUS}@{corpus.sha()}" in card

    model.tags["round-1"] = model.commit({"README.md": b"gone"})
    corpus.commit({"README.md": b"gone"})
    hub.requests.clear()
    assert bt_hf.run(recipe).forward == results.forward
    assert hub.requests == []
    hub.stop()
    assert bt_hf.run(recipe, ["train.max_steps=2"]).forward.start.name == results.forward.start.name


def test_a_corpus_with_the_wrong_side_synthetic_is_refused(toy, toy_run, tmp_path):
    publish(toy_run, NAME, only="corpus")
    data = {"synthetic": f"hf://datasets/{CORPUS}", "dev": "none"}
    with pytest.raises(CorpusError, match="holds machine-made xx with real yy"):
        bt_hf.run(toy.recipe(tmp_path, source="yy", target="xx", forward=str(toy.folder / "yy-xx"), data=data))


def test_the_output_of_generate_loads_and_is_published(hub, toy, tmp_path):
    folder = tmp_path / "made"
    bt_hf.generate(toy.folder / "mono.yy", str(toy.folder / "yy-xx"), "yy", "xx", folder, max_sentences=30)
    with pytest.raises(HubError, match="made no model"):
        publish(folder, NAME, only="model")
    publish(folder, NAME, corpus_license="cc0-1.0")

    assert list(hub.repos) == [("dataset", CORPUS)]
    card = hub.repos["dataset", CORPUS].files()["README.md"].decode()
    assert "`training_source`" in card and str(toy.folder) not in card
    rows = list(load_dataset(CORPUS, split="train"))
    assert rows == list(load_dataset(str(folder), split="train")) and len(rows) == 30
    assert rows[0]["training_source"] == f"<BT> {rows[0]['translation']['xx']}"


def test_a_recipe_reads_hub_text_and_publishes_at_its_end(hub, toy, tmp_path):
    def json_lines(**columns):
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        return "".join(json.dumps(row) + "\n" for row in rows).encode()

    def pairs(name):
        sides = zip(toy.lines(f"{name}.xx"), toy.lines(f"{name}.yy"), strict=True)
        return json_lines(translation=[{"xx": xx, "yy": yy} for xx, yy in sides])

    files = {"pairs/train.jsonl": pairs("bitext"), "pairs/validation.jsonl": pairs("dev")}
    files["news/train.jsonl"] = json_lines(title=toy.lines("mono.xx")[:50], body=toy.lines("mono.yy")[:50])
    configs = [{"config_name": name, "data_dir": name} for name in ("pairs", "news")]
    repo = hub.add("dataset", "lab/text", files | {"README.md": f"---\n{to_yaml({'configs': configs})}---\n".encode()})
    text = {"path": "hf://datasets/lab/text"}
    data = {
        "bitext": text | {"config": "pairs"},
        "dev": text | {"config": "pairs", "split": "validation"},
        "monolingual": {"yy": text | {"config": "news", "columns": {"yy": "body"}}},
    }
    recipe = toy.recipe(tmp_path, data=data, train=BRIEF, publish={"to": NAME, "corpus_license": "cc0-1.0"})

    with pytest.raises(HubError, match="may not create"):
        bt_hf.run(recipe, ["publish.to=lab/toy"])
    assert not list((tmp_path / "run/stages").glob("*-*"))
    results = bt_hf.run(recipe)

    assert (results.cleaning["bitext"].read, results.forward.sets["dev"].lines) == (200, 40)
    assert [row["yy"] for row in load_dataset(CORPUS, split="train")["translation"]] == toy.lines("mono.yy")[:50]
    card = hub.repos["dataset", CORPUS].files()["README.md"].decode()
    assert "license: cc0-1.0" in card and "source_datasets:\n- lab/text" in card and repo.sha() in card
    assert hub.repos["model", NAME].private and "round-1" in hub.repos["model", NAME].tags


@pytest.mark.parametrize(
    ("name", "status", "advice"),
    [
        ("lab/absent", None, "no such repository"),
        ("lab/gated", None, "is a gated dataset"),
        ("lab/gated", 429, "rate limit"),
        ("lab/gated", 503, "has a fault"),
    ],
)
def test_hub_text_that_cannot_be_had_says_why(hub, toy, tmp_path, name, status, advice):
    hub.add("dataset", "lab/gated", {"train.jsonl": b'{"text": "a b c"}\n'}, gated=True)
    if status:
        hub.fail(".", status)
    with pytest.raises((HubError, CorpusError), match=advice):
        bt_hf.run(toy.recipe(tmp_path), [f"data.monolingual.yy=hf://datasets/{name}"])
