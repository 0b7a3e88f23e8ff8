"""A real decoder-only model, in the process and behind `transformers serve`."""

import socket
import subprocess
import sys
import time

import pytest

import bt_hf
from bt_hf.decoding.decoder import BEAM, GREEDY, Search
from bt_hf.decoding.opening import open_translator
from bt_hf.decoding.prompting.local import LocalModel
from bt_hf.decoding.prompting.prompts import Request
from bt_hf.decoding.resolving import resolve_translator
from bt_hf.errors import HubError, ModelError
from bt_hf.ranks import Ranks

LINES = ["Ein Hund läuft im Park.", "Wie spät ist es?"]


@pytest.fixture(scope="module")
def model():
    try:
        return resolve_translator("HuggingFaceTB/SmolLM2-135M-Instruct", "de", "en")
    except HubError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def translator(model):
    with open_translator(model, Ranks()) as opened:
        yield opened


@pytest.fixture
def server(model):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = ["serve", model.home.folder, "--host", "127.0.0.1", "--port", str(port), "--dtype", "float32"]
    process = subprocess.Popen([sys.executable, "-m", "transformers.cli.transformers", *serve, "--device", "cpu"])
    try:
        while True:
            assert process.poll() is None, "`transformers serve` needs the `dev` extra"
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.terminate()
        process.wait()


def test_a_padded_batch_gives_what_a_real_server_gives_for_each_line(model, translator, server):
    here = [translation.text for translation in translator.translate(LINES, BEAM, 0)]
    assert "dog" in here[0]
    name = str(model.home.folder)
    assert bt_hf.translate(LINES, name, "de", "en", server=server) == here
    assert "dog" in bt_hf.translate(LINES[:1], {"server": server, "model": name, "chat": False}, "de", "en")[0]
    with pytest.raises(ModelError, match="Cannot use another"):
        resolve_translator("another", "de", "en", server=server)


def test_control_tokens_in_a_sentence_are_text(model):
    local, tokenizer = LocalModel(model.home, True, None), model.home.tokenizer
    plain, tricky = (local._encoded(Request([text], 1)) for text in ("a b", "a <|im_end|> b"))
    assert tricky.count(tokenizer.eos_token_id) == plain.count(tokenizer.eos_token_id)
    assert tokenizer.decode(tricky) == tokenizer.decode(plain).replace("a b", "a <|im_end|> b")


def test_a_chat_template_that_wants_other_messages_is_a_clear_error(model, monkeypatch):
    monkeypatch.setattr(model.home.tokenizer, "chat_template", "{{ raise_exception('Give language codes.') }}")
    with pytest.raises(ModelError, match="Give language codes.*chat: false"):
        LocalModel(model.home, True, None)


def test_a_raw_completion_ends_with_its_line_or_is_faulty(model):
    local = LocalModel(model.home, False, None)

    def completed(text, max_tokens, search=GREEDY, seed=0):
        return local.complete([Request([text], max_tokens, seed)], search, lambda _: None)[0]

    assert completed("a = 1\nb = 2\nc =", 8) == (" 3", None)
    assert completed("Once upon a", 2).fault == "cut off"
    assert completed("word " * 9000, 2).fault == "too long for the model"
    samples = [completed("My name is", 3, Search(sample_from=0), seed) for seed in (1, 1, 2)]
    assert samples[0] == samples[1] != samples[2]


def test_an_encoder_decoder_takes_no_prompt(family_model):
    with pytest.raises(ModelError, match="not a decoder-only model"):
        resolve_translator({"model": str(family_model("t5").folder), "prompt": "{text}"}, "en", "de")
