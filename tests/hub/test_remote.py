import io
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants, hf_hub_download
from huggingface_hub.utils import _http

from bt_hf import remote
from bt_hf.errors import HubError, ModelError
from bt_hf.models import resolve_model

FILES = {"config.json": b"{}", "README.md": b"first"}


def test_a_pin_outlasts_a_later_push_and_the_server(hub):
    repo = hub.add("model", "a/b", FILES)
    pinned = remote.pin("a/b", "model")
    assert pinned == f"a/b@{repo.sha()}"
    repo.commit(FILES | {"README.md": b"second"})
    assert (remote.download(pinned, "model", ["README.md"]) / "README.md").read_text() == "first"

    hub.requests.clear()
    assert remote.pin(pinned, "model") == pinned
    folder = remote.download(pinned, "model", ["README.md", "absent.*"])
    assert hub.requests == []
    hub.stop()
    assert remote.download(pinned, "model", ["README.md"]) == folder
    assert remote.pin("a/b", "model") == pinned  # the last commit that this cache saw
    with pytest.raises(HubError, match="cannot be reached"):
        remote.download(pinned, "model", ["config.json"])


def test_files_that_another_tool_cached_are_used_without_waiting_for_the_network(hub):
    hub.add("model", "a/b", FILES)
    hf_hub_download("a/b", "config.json")
    hub.stop()
    assert (remote.download("a/b", "model", ["*.json"]) / "config.json").is_file()
    _http.time.sleep.assert_not_called()


@pytest.mark.parametrize("revision", ["refs/convert/parquet", "refs%2Fconvert%2Fparquet"])
def test_a_revision_may_hold_slashes(hub, revision):
    sha = hub.add("dataset", "a/b", FILES).commit({"x": b"y"}, "refs/convert/parquet")
    assert remote.pin(f"hf://datasets/a/b@{revision}", "dataset") == f"hf://datasets/a/b@{sha}"


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("a/b/data/train.tsv", "names a path inside"),
        (f"a/b@{'0' * 40}/train.tsv", "names a path inside"),
        (f"a/b@{'0' * 40}/data/train.tsv", "names a path inside"),
        ("a/b@main/train.tsv", "no such branch, tag or commit"),
        ("a/b@v9", "no such branch, tag or commit"),
        ("a/b c", "not a repository's name"),
    ],
)
def test_a_bad_address_is_refused_and_not_taken_for_a_missing_repository(hub, name, advice):
    hub.add("dataset", "a/b", FILES)
    with pytest.raises(HubError, match=advice) as raised:
        remote.pin(f"hf://datasets/{name}", "dataset")
    assert type(raised.value) is HubError


def test_missing_and_private_repositories_look_alike(hub, monkeypatch):
    hub.add("model", "a/private", FILES, private=True)
    with pytest.raises(remote.MissingRepoError, match="a/absent: there is no such"):
        remote.pin("a/absent", "model")
    assert remote.download("a/private", "model", ["*.json"]).is_dir()
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(remote.MissingRepoError, match="or it is private"):
        remote.pin("a/private", "model")


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (lambda hub, patch: setattr(hub.repos["model", "a/b"], "gated", True), "it is gated"),
        (lambda hub, patch: patch.setenv("HF_TOKEN", "hf_wrong"), "does not accept your token"),
        (lambda hub, patch: patch.setenv("HF_TOKEN", "hf_expired"), "does not accept your token"),
        (lambda hub, patch: hub.fail(".", 429), "rate limit"),
        (lambda hub, patch: hub.fail("resolve", 429), "rate limit"),
        (lambda hub, patch: hub.fail(".", 503), "has a fault"),
        (lambda hub, patch: hub.fail("tree", 500), "has a fault"),
        (lambda hub, patch: hub.stop(), "cannot be reached"),
        (lambda hub, patch: patch.setattr(constants, "HF_HUB_OFFLINE", True), "HF_HUB_OFFLINE is set"),
    ],
)
def test_each_failure_has_its_own_advice(hub, monkeypatch, fault, advice):
    hub.add("model", "a/b", FILES)
    fault(hub, monkeypatch)
    with pytest.raises(HubError, match=advice) as raised:
        remote.download("a/b", "model", ["*.json"])
    assert type(raised.value) is HubError


def test_the_client_retries_a_passing_fault(hub):
    hub.add("model", "a/b", FILES)
    hub.fail("tree", 503, times=2)
    hub.fail("resolve", 429, times=2)
    assert (remote.download("a/b", "model", ["*.json"]) / "config.json").read_text() == "{}"
    assert hub.faults == []


@pytest.mark.parametrize(("delay", "shown"), [(2, False), (0, True)])
def test_only_a_slow_download_shows_a_bar(hub, monkeypatch, delay, shown):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    hub.add("model", "a/b", FILES)
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(remote, "_BAR_DELAY_SECONDS", delay)
    remote.download("a/b", "model", ["*.json"])
    assert bool(sys.stderr.getvalue()) == shown


def test_a_pair_without_an_opus_mt_model_gets_suggestions_but_an_outage_does_not(hub):
    with pytest.raises(ModelError, match=r"no OPUS-MT model for de to sw \(tried Helsinki-NLP/opus-mt-de-sw and"):
        resolve_model(None, "de", "sw")
    hub.fail(".", 500)
    with pytest.raises(HubError, match="has a fault"):
        resolve_model(None, "de", "sw")


def test_a_timeout_of_decades_still_downloads(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    hub.add("model", "a/b", FILES)
    with remote.hub_errors("a file"):
        assert Path(hf_hub_download("a/b", "README.md")).read_text() == "first"
