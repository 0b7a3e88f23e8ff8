"""datasets reads a folder called OWNER/NAME as it does that repository, so these tests need no server."""

import json

import pytest

from bt_hf.errors import CorpusError

CARD = """---
configs:
- config_name: de-en
  data_files: [{split: train, path: de-train.jsonl}, {split: test, path: de-test.jsonl}]
- config_name: en-fr
  data_files: [{split: train, path: fr.jsonl}]
---
"""


@pytest.fixture
def dataset(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    write("me/pets/README.md", CARD)
    for name, pair in {
        "de-train": {"en": "dog", "de": "Hund"},
        "de-test": {"en": "cat", "de": "Katze"},
        "fr": {"en": "dog", "fr": "chien"},
    }.items():
        write(f"me/pets/{name}.jsonl", json.dumps({"translation": pair}))
    return "hf://datasets/me/pets"


def test_config_split_and_column(dataset, rows):
    assert rows(dataset) == [("dog", "Hund")]
    assert rows(dataset, "fra eng") == [("chien", "dog")]
    assert rows(dataset, split="test") == [("cat", "Katze")]
    assert rows(dataset, "xx", config="de-en", columns={"xx": "translation.de"}) == [("Hund",)]


@pytest.mark.parametrize(
    ("suffix", "languages", "settings", "message"),
    [
        ("", "en es", {}, "`config` to one of de-en, en-fr"),
        ("", "en de", {"config": "wrong"}, "wrong.*de-en"),
        ("", "en de", {"split": "dev"}, "`split` to one of train, test"),
        ("/train.jsonl", "en de", {}, "OWNER/NAME"),
    ],
)
def test_mistakes_list_the_choices(suffix, languages, settings, message, dataset, rows):
    with pytest.raises(CorpusError, match=message):
        rows(dataset + suffix, languages, **settings)
