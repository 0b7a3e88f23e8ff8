import json
import shutil
import socket
import time
from unittest.mock import Mock

import datasets
import pytest
from huggingface_hub import HfFileSystem, constants, hf_api
from huggingface_hub.utils import _http

from tests.hub.stand_in import TOKEN, StandIn


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """The stand-in, with this process and its children turned to it, a made-up token, and an empty cache."""
    stand_in, home = StandIn(), tmp_path / "hf-home"
    variables = {"HF_ENDPOINT": stand_in.url, "HF_HOME": home, "HF_TOKEN": TOKEN, "HF_UPDATE_DOWNLOAD_COUNTS": 0}
    variables |= {"HF_HUB_DISABLE_XET": 1, "HF_HUB_DISABLE_TELEMETRY": 1, "HF_HUB_OFFLINE": 0, "NO_PROXY": "*"}
    variables |= {"HF_HUB_CACHE": home / "hub", "HF_TOKEN_PATH": home / "token", "HF_DATASETS_CACHE": home / "datasets"}
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    # The libraries read those when they were imported.
    already_read = {
        constants: {
            "ENDPOINT": stand_in.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": stand_in.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_TOKEN_PATH": str(home / "token"),
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_OFFLINE": False,
        },
        datasets.config: {
            "HF_ENDPOINT": stand_in.url,
            "HF_DATASETS_CACHE": home / "datasets",
            "HF_HUB_OFFLINE": False,
            "HF_UPDATE_DOWNLOAD_COUNTS": False,
            "USE_PARQUET_EXPORT": False,
        },
        hf_api.api: {"endpoint": stand_in.url},
        _http: {"time": Mock(wraps=time, sleep=Mock())},  # retries need not wait
    }
    for owner, values in already_read.items():
        for name, value in values.items():
            monkeypatch.setattr(owner, name, value)
    HfFileSystem.clear_instance_cache()

    strays, look_up = [], socket.getaddrinfo

    def loopback_only(host, *args, **options):
        if host != "127.0.0.1":
            strays.append(host)
            raise socket.gaierror(f"the tests may not reach {host}")
        return look_up(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    yield stand_in
    stand_in.stop()
    assert not strays


@pytest.fixture
def run(toy_run, tmp_path):
    """A finished round that a test may change."""
    return shutil.copytree(toy_run, tmp_path / "run")


@pytest.fixture
def two_rounds(run):
    """The same, made to look as if a second round had been trained both ways and not kept."""
    results = json.loads((run / "results.json").read_text())
    forward, (first,) = results["forward"], results["corpora"]
    for by_system in (forward["models"], forward["trainings"], *forward["scores"].values()):
        by_system["round 2"] = by_system["control"]
    for source, target in (("xx", "yy"), ("yy", "xx")):
        config = f"{source}-{target}-round2"
        results["corpora"].append(first | {"config": config, "round": 2, "source": source, "target": target})
        shutil.copytree(run / "synthetic" / first["config"], run / "synthetic" / config)
    (run / "results.json").write_text(json.dumps(results))
    return run
