import json
import re
import subprocess
import sys

import pytest
import sentencepiece
from filelock import FileLock

import bt_hf
from bt_hf.api.publishing import check_before_run, publish
from bt_hf.errors import HubError, RecipeError
from bt_hf.recipe import PublishSettings
from tests.hub.stand_in import TOKEN, metadata_of

NAME = "tester/toy"
MODEL, CORPUS = ("model", NAME), ("dataset", f"{NAME}-synthetic")
SHARD = "xx-yy-round1/train-00000.parquet"


def state(hub):
    return {
        key: (repo.private, len(repo.commits), repo.branches.copy(), repo.tags.copy())
        for key, repo in hub.repos.items()
    }


def test_only_the_model_and_the_corpus_leave_the_folder_and_they_name_no_path(hub, run, tmp_path):
    secret = tmp_path / "secret-project"
    secret.mkdir()
    (secret / "text").write_text("a b c d e f\n" * 20)
    sentencepiece.SentencePieceTrainer.train(
        input=secret / "text", model_prefix=secret / "m", vocab_size=11, minloglevel=2
    )
    pieces = (secret / "m.model").read_bytes()
    assert b"secret-project" in pieces
    (run / "model/source.spm").write_bytes(pieces)
    for name, key in (("config.json", "_name_or_path"), ("tokenizer_config.json", "name_or_path")):
        settings = json.loads((run / "model" / name).read_text())
        paths = {key: "secret-project/base", "odd": str(secret), "encoder": {key: "secret-project"}}
        (run / "model" / name).write_text(json.dumps(settings | paths | {"eos_token": "</s>"}))
    for stray in ("model/optimizer.pt", "model/train.log", "synthetic/xx-yy-round1/notes.txt"):
        (run / stray).write_text("secret-project")

    published = publish(run, NAME)

    assert [repo.url for repo in published.repos] == [f"{hub.url}/datasets/{NAME}-synthetic", f"{hub.url}/{NAME}"]
    model, corpus = hub.repos[MODEL], hub.repos[CORPUS]
    assert model.private and corpus.private
    assert set(corpus.files()) == {".gitattributes", "README.md", SHARD}
    assert set(model.files()) == {
        *(".gitattributes", "README.md", "config.json", "generation_config.json", "model.safetensors"),
        *("source.spm", "target.spm", "tokenizer_config.json", "vocab.json"),
    }
    everything = b"".join([*model.files().values(), *corpus.files().values()])
    assert [word for word in ("secret-project", str(tmp_path.parent), TOKEN) if word.encode() in everything] == []
    assert json.loads(model.files()["tokenizer_config.json"])["eos_token"] == "</s>"
    before, after = (sentencepiece.SentencePieceProcessor(model_proto=m) for m in (pieces, model.files()["source.spm"]))
    assert after.encode("a ｂ  cz") == before.encode("a ｂ  cz")


def test_each_round_has_a_tag_and_main_is_the_kept_one(hub, two_rounds):
    publish(two_rounds, NAME)
    model = hub.repos[MODEL]
    second = two_rounds / bt_hf.status(two_rounds).results.forward.models["round 2"] / "model.safetensors"
    assert model.tags["round-1"] == model.sha()
    assert model.files()["model.safetensors"] == (two_rounds / "model/model.safetensors").read_bytes()
    assert model.files("round-2")["model.safetensors"] == second.read_bytes() != model.files()["model.safetensors"]
    assert b"not the model that the run kept" in model.files("round-2")["README.md"]
    configs = metadata_of(hub.repos[CORPUS].files()["README.md"].decode())["configs"]
    assert {config["config_name"]: config.get("default") for config in configs} == {
        "xx-yy-round1": True,
        "xx-yy-round2": None,
        "yy-xx-round2": None,
    }


@pytest.mark.parametrize("request_", ["PUT /large", "models/.*/commit/main", "commit/candidate", "POST .*/tag/"])
def test_an_interrupted_upload_can_be_repeated_and_a_repeat_changes_nothing(hub, two_rounds, request_):
    hub.fail(request_, 500)
    with pytest.raises(HubError, match="has a fault"):
        publish(two_rounds, NAME)
    hub.faults.clear()
    published = publish(two_rounds, NAME)
    for repo in published.repos:
        assert set(hub.repos[repo.kind, repo.name].files()) == {".gitattributes", *repo.files}
    assert set(hub.repos[MODEL].tags) == {"round-1", "round-2"}

    before = state(hub)
    publish(two_rounds, NAME)
    assert state(hub) == before


def test_a_later_upload_drops_stale_shards_weights_and_tags_but_not_the_owners_files(hub, two_rounds, toy_run):
    publish(two_rounds, NAME)
    model, corpus = hub.repos[MODEL], hub.repos[CORPUS]
    model.commit(model.files() | {"pytorch_model.bin": b"old", "NOTICE": b"mine"})
    corpus.commit(corpus.files() | {"xx-yy-round1/train-00001.parquet": b"old", "NOTICE": b"mine"})
    publish(toy_run, NAME)
    assert set(corpus.files()) == {".gitattributes", "README.md", "NOTICE", SHARD}
    assert "NOTICE" in model.files() and "pytorch_model.bin" not in model.files()
    assert model.tags == {"round-1": model.sha()}


def test_a_public_repository_needs_the_flag_and_nothing_is_written_without_it(hub, run):
    hub.add(*MODEL, {}, private=False)
    before = state(hub)
    with pytest.raises(HubError, match="exists and is public"):
        publish(run, NAME, overwrite=True)
    assert state(hub) == before
    publish(run, NAME, only="corpus")
    assert hub.repos[CORPUS].private
    publish(run, NAME, public=True)
    assert not hub.repos[CORPUS].private and "model.safetensors" in hub.repos[MODEL].files()


def test_a_repository_that_we_did_not_make_needs_the_flag(hub, run):
    repo = hub.add(*MODEL, {"README.md": b"mine", "adapter_config.json": b"{}"}, private=True)
    before = state(hub)
    with pytest.raises(HubError, match="bt_hf did not make it"):
        publish(run, NAME)
    with pytest.raises(HubError, match="would show a history"):
        publish(run, NAME, overwrite=True, public=True)
    assert state(hub) == before
    publish(run, NAME, overwrite=True, only="model")
    assert "adapter_config.json" not in repo.files() and CORPUS not in hub.repos
    assert "datasets" not in metadata_of(repo.files()["README.md"].decode())


def test_a_licence_that_the_hub_does_not_know_stops_everything(hub, run):
    for attempt in (lambda **s: publish(run, **s), lambda **s: check_before_run(PublishSettings(**s))):
        with pytest.raises(HubError, match=r"refuses the card.*--corpus-license"):
            attempt(to=NAME, corpus_license="cc-by-9")
    assert hub.repos == {}


def test_an_unfinished_or_busy_folder_is_refused(hub, run):
    with FileLock(run / "stages/lock"), pytest.raises(HubError, match="at work"):
        publish(run, NAME)
    manifest = run / "run.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"finished": False, "has_results": False}))
    with pytest.raises(HubError, match="not finished"):
        publish(run, NAME)
    assert hub.requests == []


@pytest.mark.parametrize("name", ["", "toy", "a/b/c", "a/b--c", "../b", "a/b.git", "a/ü", "a/" + "b" * 90])
def test_a_bad_name_is_refused(toy_run, name):
    with pytest.raises(RecipeError, match="is not OWNER/NAME"):
        publish(toy_run, name, dry_run=True)


def fine_grained(owner, permission):
    scope = {"entity": {"name": owner}, "permissions": [permission]}
    return {"auth": {"accessToken": {"role": "fineGrained", "fineGrained": {"scoped": [scope]}}}}


@pytest.mark.parametrize(
    ("account", "to", "allowed"),
    [
        ({}, NAME, True),
        ({}, "lab/toy", False),
        ({"orgs": [{"name": "Lab", "roleInOrg": "contributor"}]}, "lab/toy", True),
        ({"orgs": [{"name": "lab", "roleInOrg": "read"}]}, "lab/toy", False),
        ({"auth": {"accessToken": {"role": "read"}}}, NAME, False),
        (fine_grained("lab", "repo.write"), "lab/toy", True),
        (fine_grained("lab", "repo.write"), NAME, False),
        (fine_grained("lab", "repo.content.read"), "lab/toy", False),
    ],
)
def test_the_check_before_a_run_knows_who_may_create_what(hub, account, to, allowed):
    hub.account |= account
    if allowed:
        check_before_run(PublishSettings(to=to))
    else:
        with pytest.raises(HubError, match="may not create"):
            check_before_run(PublishSettings(to=to))
    assert hub.repos == {}


def test_the_check_before_a_run_looks_at_the_token_and_at_existing_repositories(hub, monkeypatch):
    hub.add("dataset", "lab/toy-synthetic", {})
    with pytest.raises(HubError, match="Cannot write to the dataset lab/toy-synthetic: your token is not allowed"):
        check_before_run(PublishSettings(to="lab/toy", only="corpus", public=True))
    hub.add(*CORPUS, {})
    with pytest.raises(HubError, match="is public"):
        check_before_run(PublishSettings(to=NAME))
    check_before_run(PublishSettings(to=NAME, only="model"))
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    with pytest.raises(HubError, match="does not accept your token"):
        check_before_run(PublishSettings(to=NAME))
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(HubError, match="no Hub token"):
        check_before_run(PublishSettings(to=NAME))


def test_the_command_needs_no_torch_and_its_dry_run_no_token(hub, run, tmp_path, monkeypatch):
    def command(*arguments):
        line = [sys.executable, "-X", "importtime", "-m", "bt_hf", "publish", run, "--to", NAME, *arguments]
        done = subprocess.run(line, capture_output=True, text=True, check=True)
        assert not re.search(r"\| +(torch|transformers|datasets)$", done.stderr, re.MULTILINE)
        return done.stdout

    with monkeypatch.context() as patch:
        patch.delenv("HF_TOKEN")
        shown = command("--dry-run")
    assert hub.requests == []
    assert all(part in shown for part in (SHARD, "model.safetensors", "tag round-1", "pipeline_tag: translation"))

    shown = command("--public", "--corpus-license", "CC0-1.0", "--cards", tmp_path / "cards")
    assert f"Published the public model {hub.url}/{NAME}" in shown
    card = (tmp_path / "cards/dataset.md").read_bytes()
    assert card == hub.repos[CORPUS].files()["README.md"] and b"license: cc0-1.0" in card
