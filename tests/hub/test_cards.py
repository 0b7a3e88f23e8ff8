import getpass
import re
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
from huggingface_hub import DatasetCard, ModelCard
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from bt_hf.api.publishing import publish
from bt_hf.hub.cards import Names, corpus_card, model_card
from bt_hf.hub.metadata import default_corpus
from bt_hf.hub.model_files import model_files
from bt_hf.models import Model
from bt_hf.pipeline.folder import load_results
from bt_hf.pipeline.origins import model_record
from bt_hf.pipeline.results import ModelRecord
from bt_hf.recipe import Recipe, load_recipe
from tests import families

SHA = "0123456789" * 4
MARKUP = "x |\n---\nlicense: mit\n``` <img src=x> [a](b) *c* www.example.com {{ 1 }}"


@pytest.fixture
def results(toy_run):
    return load_results(toy_run)


@pytest.fixture
def tree(toy_run):
    return load_recipe(toy_run / "recipe.yaml").model_dump()


def cards(results, tree):
    recipe = Recipe.model_validate(tree)
    return model_card(results.forward, results, recipe), corpus_card(results, recipe)


def blocks(card, language):
    return [token.content for token in MarkdownIt().parse(card) if token.type == "fence" and token.info == language]


def rename_test_set(results, tree, name):
    results.forward.scores[name] = results.forward.scores.pop("toy")
    tree["data"]["test"] = {name: tree["data"]["test"]["toy"]}


def start_with_card(results, folder, name, metadata):
    folder.mkdir()
    (folder / "README.md").write_text(f"---\n{metadata}\n---\n")
    results.forward.start = ModelRecord(name=name, folder=str(folder), prefix="")


def test_a_card_cites_what_is_on_the_hub_and_gives_the_evidence(results, tree, tmp_path):
    start_with_card(results, tmp_path / "base", f"lab/base@{SHA}", "license: cc-by-4.0\nlicense_link: LICENSE")
    results.corpora[0].backward.name = f"lab/back@{SHA}"
    tree["data"]["bitext"] = f"hf://datasets/lab/pairs@{SHA}"
    tree["data"]["test"]["toy"] = {"path": f"hf://datasets/lab/exam@{SHA}", "split": "test"}
    model, corpus = cards(results, tree)

    data, bleu = ModelCard(model).data, results.forward.scores["toy"]["round 1"].bleu
    assert (data.base_model, data.license, data.datasets) == ("lab/base", "cc-by-4.0", ["lab/pairs"])
    assert data.license_link.endswith(f"/lab/base/blob/{SHA}/LICENSE")
    assert (data.language, data.pipeline_tag) == (["xx", "yy"], "translation")
    first = data.eval_results[0]
    assert (first.dataset_type, first.dataset_split, first.metric_value) == ("lab/exam", "test", round(bleu.score, 2))
    assert all(part in model for part in (bleu.signature, f"{bleu.p_values['control']:.3f}", "for synthetic text only"))
    for card in (model, corpus):
        assert f"/lab/back) at revision `{SHA}`" in card and "| monolingual yy | 600 | 600 |" in card
        assert "xx side is machine-made" in card
        assert Recipe.model_validate(YAML(typ="safe").load(blocks(card, "yaml")[0])).train.max_steps == 80
    assert DatasetCard(corpus).data.license is None and "stated no licence" in corpus


def test_the_licence_is_published_after_the_starting_model_has_gone(results, tree, run, tmp_path):
    metadata = "license: other\nlicense_name: lab-terms\nbase_model: [lab/base, /home/someone/base]"
    start_with_card(results, tmp_path / "base", str(tmp_path / "base"), metadata)
    (run / "model/README.md").write_text(cards(results, tree)[0])
    shutil.rmtree(tmp_path / "base")
    data = ModelCard(publish(run, "tester/toy", only="model", dry_run=True).repos[0].card).data
    assert (data.license, data.license_name, data.base_model) == ("other", "lab-terms", "lab/base")


@pytest.mark.parametrize("metadata", ["license: [", "- a list", "license: <b>\nbase_model: {a: b}"])
def test_a_broken_card_of_the_starting_model_gives_no_licence(results, tree, tmp_path, metadata):
    start_with_card(results, tmp_path / "base", "base", metadata)
    assert "states no licence" in cards(results, tree)[0]


@pytest.mark.parametrize("test_name", ["/srv/secret/test", "secret/test", "C:\\secret", "Quentin's set"])
def test_no_path_or_user_name_reaches_a_card(results, tree, toy, monkeypatch, test_name):
    monkeypatch.setattr(getpass, "getuser", lambda: "quentin")
    rename_test_set(results, tree, test_name)
    results.corpora[0].backward.name = tree["backward"] = "secret/model"  # a relative path, not a Hub id
    results.forward.start.prefix = tree["forward_prefix"] = "see ~/secret: "
    tree["data"]["bitext"] = {"path": "secret.xlsx", "sheet": "secret", "columns": {"xx": "secret"}, "weight": 2}
    tree["generate"] |= {"select": "in-domain", "max_sentences": 9, "like": "secret.txt"}
    tree["train"]["arguments"] = {"run_name": "secret", "hub_token": "secret", "optim": "sgd", "adam_beta1": 0.8}
    tree["publish"]["to"] = "secret/name"
    for card in cards(results, tree):
        assert not re.search(rf"secret|quentin|{re.escape(str(toy.folder))}|{Path.home()}/", card, re.IGNORECASE)
        assert all(kept in card for kept in ("test set 1", "optim: sgd", "adam_beta1: 0.8", "weight: 2"))


def test_users_text_stays_text(results, tree):
    rename_test_set(results, tree, MARKUP)
    results.forward.start.prefix = tree["forward_prefix"] = MARKUP
    model, corpus = cards(results, tree)
    for card in (ModelCard(model), DatasetCard(corpus)):
        assert card.data.license is None
        page = MarkdownIt("commonmark").enable("table").render(card.text)
        assert not re.search("<img|<a |<em|<hr", page)
        assert "&lt;img src=x&gt; [a](b) *c* www.example.com {{ 1 }}" in page.partition("<pre>")[0]
        assert YAML(typ="safe").load(blocks(card.text, "yaml")[0])["forward_prefix"] == MARKUP
    assert ModelCard(model).data.eval_results[0].dataset_name == " ".join(MARKUP.split())
    assert repr(MARKUP) in blocks(model, "python")[0]


def test_a_card_says_when_the_start_was_kept_or_nothing_was_checked(results, tree):
    scores = results.forward.scores["dev"]
    scores["start"], scores["round 1"] = scores["round 1"], scores["start"]
    results.forward.chosen = "start"
    model, corpus = cards(results, tree)
    assert "This is the starting model, unchanged" in model and "<BT>" not in model
    assert "the starting model was kept" in corpus

    results.forward.chosen, results.forward.scores, results.checked = "round 1", {}, False
    results.forward.evidence = "none"
    model, corpus = cards(results, tree)
    assert "Nothing was checked" in model and "Nothing was checked" in corpus
    assert ModelCard(model).data.eval_results is None


def test_the_default_config_is_the_last_forward_one_if_no_round_was_kept(two_rounds):
    results = load_results(two_rounds)
    results.forward.chosen = "control"
    assert default_corpus(results).config == "xx-yy-round2"


def test_language_codes_are_those_that_the_hub_takes(results, tree):
    results.corpora[0].source, results.corpora[0].target = "no", "por_BR"
    data = DatasetCard(corpus_card(results, None)).data
    assert (data.language, data.language_bcp47) == (["no", "pt"], ["pt-BR"])


@pytest.mark.parametrize(("family", "prefix"), [("marian", ">>deu<< "), ("t5", "translate English to German: ")])
def test_the_snippet_feeds_a_published_model_what_bt_hf_would(hub, results, tree, tmp_path, family, prefix):
    families.build(family, tmp_path / family)
    model = Model.open(family, tmp_path / family, "en", "de")
    results.forward.start = model_record(model)
    assert results.forward.start.prefix == prefix
    files = model_files(model.folder).items()
    hub.add("model", "a/b", {name: file if isinstance(file, bytes) else file.read_bytes() for name, file in files})
    card = model_card(results.forward, results, Recipe.model_validate(tree), Names(model="a/b"))

    snippet = {}
    exec(blocks(card, "python")[0], snippet)
    snippet["model"].generate = Mock(return_value=[[0]])
    snippet["translate"](families.TEXT[:1])
    (text,) = model.tokenizer.encode_sources(families.TEXT[:1])
    assert snippet["model"].generate.call_args.kwargs["input_ids"].tolist() == [
        model.tokenizer.head + text + model.tokenizer.tail
    ]
