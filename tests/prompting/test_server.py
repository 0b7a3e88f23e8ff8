import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from email.utils import formatdate

import pytest

import bt_hf
from bt_hf.decoding.decoder import BEAM, Search
from bt_hf.decoding.opening import open_translator
from bt_hf.decoding.prompting import client
from bt_hf.decoding.resolving import resolve_translator
from bt_hf.errors import ModelError, RecipeError, RunError
from bt_hf.ranks import Ranks
from bt_hf.recipe import GenerateSettings
from tests.prompting.stand_in import Answer, Failure, StandIn

LINES = [f"zeile {number}" for number in range(40)]
UPPER = [line.upper() for line in LINES]


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(client, "FIRST_BACK_OFF", 0.01)
    monkeypatch.delenv("BT_HF_API_KEY", raising=False)


def translated(server, sentences, search=BEAM, cache=None, **settings):
    model = resolve_translator(server.settings(**settings), "de", "en")
    with open_translator(model, Ranks(), cache=cache) as translator:
        return translator.translate(sentences, search, 1)


def texts(translations):
    return [translation.text for translation in translations]


def failing_first(*failures):
    """Each sentence meets these in turn, and is then answered."""
    seen = Counter()

    def answer(sentence):
        seen[sentence] += 1
        return failures[seen[sentence] - 1] if seen[sentence] <= len(failures) else sentence.upper()

    return answer


def test_replies_keep_their_order_with_the_allowed_number_in_flight():
    with StandIn(lambda sentence: Answer(sentence.upper(), seconds=0.2 + hash(sentence) % 5 / 100)) as server:
        assert texts(translated(server, LINES, concurrency=16)) == UPPER
    assert server.most_in_flight == 16
    assert {body["temperature"] for body in server.bodies} == {0}


def test_ranks_share_a_call(monkeypatch):
    barrier, values = threading.Barrier(3, timeout=30), {}

    def gather(ranks, value):
        values[ranks.index] = value
        barrier.wait()
        return [values[index] for index in range(3)]

    def on_rank(index):
        with open_translator(model, Ranks(index, 3)) as translator:
            return texts(translator.translate(LINES, BEAM, 1))

    monkeypatch.setattr(Ranks, "gather", gather)
    with StandIn() as server, ThreadPoolExecutor(3) as pool:
        model = resolve_translator(server.settings(), "de", "en")
        assert list(pool.map(on_rank, range(3))) == [UPPER] * 3
    assert len(server.sentences) == len(LINES)


def test_passing_failures_are_retried(monkeypatch):
    monkeypatch.setattr(client, "SHORTEST_TIMEOUT", 0.3)
    answer = failing_first(Failure(429), Failure(503), Answer("late", seconds=60), Failure(500), Failure(200))
    with StandIn(answer) as server:
        assert texts(translated(server, LINES[:3])) == UPPER[:3]


@pytest.mark.parametrize("header", [lambda: "1", lambda: formatdate(time.time() + 2, usegmt=True)])
def test_a_rate_limit_pauses_every_request(header):
    times = []

    def answer(sentence):
        times.append(time.monotonic())
        if len(times) == 1:
            return Failure(429, headers={"Retry-After": header()})
        return Answer(sentence.upper(), seconds=0.1)

    with StandIn(answer) as server:
        assert texts(translated(server, LINES[:4], concurrency=2)) == UPPER[:4]
    assert times[2] - times[0] >= 0.95


@pytest.mark.parametrize(
    "failure", [Failure(503), Failure(429, "insufficient_quota"), Failure(429, headers={"Retry-After": "86400"})]
)
def test_a_server_that_stays_away_ends_the_run(failure, monkeypatch):
    if failure.status == 503:
        monkeypatch.setattr(client, "PATIENCE", 0.3)
    with StandIn(lambda _: failure) as server, pytest.raises(RunError, match="is not taking requests"):
        translated(server, LINES)


def test_a_faulty_reply_costs_only_its_own_sentence():
    answers = {
        "gut": "good",
        "leer": Answer(None),
        "lang": Answer("lo", "length"),
        "gefiltert": Answer("", "content_filter"),
        "abgelehnt": Answer(None, fields={"refusal": "No."}),
        "riesig": Failure(400, "The context is too short."),
        "giftig": Failure(500),
        "Der Zug kam heute wieder viel zu spät an.": "Le train est encore arrivé beaucoup trop tard aujourd'hui.",
    }
    with StandIn(answers) as server:
        faults = [translation.fault for translation in translated(server, list(answers))]
    assert faults == [None, "empty", "cut off", "refusal", "refusal", *["rejected by the server"] * 2, "wrong language"]


def test_a_key_that_stops_working_is_an_error_and_not_a_corpus_of_faults():
    def answer(sentence):
        server.key = "another"
        return sentence

    with StandIn(answer) as server, pytest.raises(ModelError, match="Set BT_HF_API_KEY"):
        translated(server, LINES)


def test_an_apology_is_a_refusal_only_if_its_source_is_none():
    apology, sorry = "I'm sorry, but I can't help with that.", "Tut mir leid, aber dabei kann ich nicht helfen."
    answers = {
        sorry: apology,
        "Wie man ein Schloss nicht knackt.": apology,
        apology: "Leider kann ich dabei nicht helfen.",
    }
    with StandIn(answers) as server:
        assert [translation.fault for translation in translated(server, list(answers)[:2])] == [None, "refusal"]


@pytest.mark.parametrize(
    "cut_off",
    [
        Answer("<think>The user wants", "length"),
        Answer(None, "length", fields={"reasoning_content": "The user wants"}),
        Failure(400, "Could not finish the message because max_tokens or model output limit was reached."),
    ],
)
def test_a_model_that_reasons_gets_room_to(cut_off):
    def answer(sentence):
        if server.bodies[-1]["max_tokens"] < 1000:
            return cut_off
        return f"<think>Easy.</think>\n\n{sentence.upper()}"

    with StandIn(answer) as server:
        assert texts(translated(server, LINES[:5], concurrency=1)) == UPPER[:5]
    assert len(server.sentences) == 6


def test_parameters_that_a_server_refuses_are_left_out_and_the_search_says_so():
    with StandIn(refuses=["max_tokens", "temperature", "top_k"]) as server:
        model = resolve_translator(server.settings(), "de", "en")
        search, name = model.search(GenerateSettings())
        assert name == "sampling"
        assert texts(translated(server, LINES[:2], search)) == UPPER[:2]
        assert {"max_completion_tokens", "seed"} <= set(server.bodies[-1])
    with pytest.raises(RecipeError, match="cannot do greedy search"):
        model.search(GenerateSettings(method="greedy"))


def test_a_raw_completion_uses_the_given_prompt():
    with StandIn({"<German> a {target} <English>": " b"}) as server:
        assert texts(translated(server, ["a {target}"], chat=False, prompt="<{source}> {text} <{target}>")) == ["b"]
    assert server.bodies[-1]["stop"] == ["\n"]


def test_a_wrong_address_key_or_name_is_a_clear_error(monkeypatch):
    with StandIn(key="right-key") as server:
        monkeypatch.setenv("BT_HF_API_KEY", "wrong-key")
        with pytest.raises(ModelError, match="Set BT_HF_API_KEY") as error:
            resolve_translator(server.settings(), "de", "en")
        assert "wrong-key" not in str(error.value)
        monkeypatch.setenv("BT_HF_API_KEY", "right-key\n")
        with pytest.raises(ModelError, match="The server has stand-in"):
            resolve_translator(server.settings(model="standin"), "de", "en")
        with pytest.raises(ModelError, match="usually ends in /v1"):
            resolve_translator(server.settings(server=server.url.removesuffix("/v1")), "de", "en")
    with pytest.raises(ModelError, match="that the server is running"):
        resolve_translator(server.settings(), "de", "en")


def test_text_goes_only_to_the_named_server(monkeypatch, caplog):
    with StandIn() as other:
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        monkeypatch.setenv("OPENAI_API_KEY", "not-ours")
        redirect = Failure(307, headers={"Location": f"{other.url}/chat/completions"})
        with StandIn(lambda _: redirect) as server, caplog.at_level(logging.INFO, "bt_hf"):
            assert translated(server, ["geheim"])[0].fault
    assert not other.bodies
    assert not any("Authorization" in headers for headers in server.headers)
    assert caplog.messages[0].startswith(f"Text will be sent to {server.url}")


def test_the_journal_spares_what_was_answered_and_holds_no_key(tmp_path, monkeypatch):
    monkeypatch.setenv("BT_HF_API_KEY", "secret-key")
    with StandIn(lambda line: Failure(429, "insufficient_quota") if line == LINES[30] else line.upper()) as server:
        with pytest.raises(RunError):
            translated(server, LINES, cache=tmp_path, concurrency=1)
        (journal,) = tmp_path.iterdir()
        journal.write_bytes(journal.read_bytes()[:-5])  # as a kill tears a line
        server.answer, server.sentences = str.upper, []
        for _ in range(2):
            assert texts(translated(server, LINES, cache=tmp_path)) == UPPER
        assert sorted(server.sentences) == LINES[29:]
        translated(server, LINES, Search(sample_from=0), cache=tmp_path)
        assert len(server.sentences) == 11 + len(LINES)
    assert b"secret-key" not in journal.read_bytes()


@contextmanager
def command(*arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-m", "bt_hf", *arguments, "--from", "de", "--to", "en"], **pipes
    ) as process:
        yield process


def test_the_translate_command_names_faulty_lines():
    with (
        StandIn({"Ein Hund.": 'English: "A dog."', "Eine Katze.": Answer("A ca", "length")}) as server,
        command("translate", "--server", server.url, "--model", server.model) as process,
    ):
        output, log = process.communicate(b"Ein Hund.\n\nEine Katze.\n")
    assert output == b"A dog.\n\nA ca\n"
    assert b"Line 3" in log and b"cut off" in log


def test_ctrl_c_does_not_wait_for_replies():
    with (
        StandIn(lambda _: Answer("late", seconds=600)) as server,
        command("translate", "--server", server.url, "--model", server.model) as process,
    ):
        process.stdin.write(b"Ein Hund.\n")
        process.stdin.flush()
        while not server.sentences and process.poll() is None:
            time.sleep(0.05)
        os.kill(process.pid, signal.SIGINT)
        assert process.wait(4) == 130  # before the command's last resort, at five seconds
        assert b"Stopped." in process.stderr.read()


def test_evaluate_takes_a_server(tmp_path):
    pairs = {f"Das ist der Hund Nummer {number}.": f"This is dog number {number}." for number in range(5)}
    (tmp_path / "test.de").write_text("\n".join(pairs))
    (tmp_path / "test.en").write_text("\n".join(pairs.values()))
    with StandIn(pairs) as server:
        scores = bt_hf.evaluate(tmp_path / "test", server.model, "de", "en", server=server.url)
    assert scores[server.model].bleu.score == pytest.approx(100)
