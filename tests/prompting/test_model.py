import json

import pyarrow as pa
import pytest

from bt_hf.decoding.decoder import Search
from bt_hf.decoding.resolving import resolve_translator
from bt_hf.errors import RecipeError
from bt_hf.recipe import GenerateSettings, validate
from bt_hf.recipe.settings import Settings
from bt_hf.recipe.translators import NameOrSettings
from tests.prompting.stand_in import StandIn

PAIRS = {f"Der Mann {number} geht.": f"Man {number} walks." for number in range(500)} | {
    "Der Hund bellt.": "The dog barks.",
    "Der rote Traktor steht.": "The red tractor stands.",
    "Ein Traktor " + "und " * 100: "A tractor, at length",
}


def table(pairs):
    return pa.table({"en": pa.array(pairs.values(), pa.string()), "de": pa.array(pairs, pa.string())})


def on_a_server(**settings):
    with StandIn() as server:
        return resolve_translator(server.settings(**settings), "de", "en")


@pytest.fixture(scope="module")
def model():
    return on_a_server()


def test_the_most_similar_pair_is_shown_last(model):
    tractor, dog = model.with_examples(table(PAIRS)).requests(["Der rote Traktor fährt.", "Bellt der Hund?"])
    assert [message["role"] for message in tractor.messages] == ["user", "assistant"] * 3 + ["user"]
    assert (tractor.turns[-2], dog.turns[-2]) == ("The red tractor stands.", "The dog barks.")
    assert "A tractor, at length" not in tractor.turns


def test_an_empty_bitext_shows_nothing(model):
    shown = model.with_examples(table({}))
    assert list(shown.requests(["Katze"])) == list(model.requests(["Katze"]))
    assert list(shown.requests([])) == []


def test_a_raw_prompt_shows_examples_as_finished_text():
    raw = on_a_server(chat=False, prompt="{text} =").with_examples(table({"der Hund": "the dog"}))
    assert next(raw.requests(["ein Hund"])).turns == ["der Hund = the dog\n\nein Hund ="]


def test_the_identity_holds_what_decides_the_output(model):
    assert on_a_server(concurrency=3).identity == model.identity  # at another port, too
    others = [on_a_server(chat=False), on_a_server(prompt="{text}"), model.with_examples(table(PAIRS))]
    assert len({json.dumps(one.identity) for one in [model, *others]}) == 4


def test_searches(model):
    assert model.search(GenerateSettings()) == (Search(), "greedy")
    assert model.search(GenerateSettings(method="beam-noise", beam_size=1)) == (Search(), "greedy")
    assert model.search(GenerateSettings(method="sampling")) == (Search(sample_from=0), "sampling")
    for settings in ({"method": "beam"}, {"search": "beam"}, {"beam_size": 8}, {"method": "top-k"}):
        with pytest.raises(RecipeError, match="only greedy or sampling"):
            model.search(GenerateSettings(**settings))


def test_an_estimate_counts_sentences_and_examples(model):
    lines = ["Der Hund bellt. Der Mann geht.", ""] * 50
    plain, shown = model.estimate(lines), model.with_examples(table(PAIRS)).estimate(lines)
    assert (plain.requests, model.estimate(lines, total=1000).requests) == (100, 1000)
    assert plain.output_tokens < plain.input_tokens < shown.input_tokens / 3


class Section(Settings):
    backward: NameOrSettings | None = None


@pytest.mark.parametrize(
    "address", ["https://me:secret@host/v1", "https://host/v1?key=secret", "me:secret@host", "localhost:8000/secret"]
)
def test_an_address_with_credentials_is_refused_and_not_repeated(address):
    with pytest.raises(RecipeError, match=r"`backward\.server`") as error:
        validate(Section, {"backward": {"server": address, "model": "m"}}, "the recipe")
    assert "secret" not in str(error.value)


def test_a_prompt_needs_its_text_and_takes_no_prefix():
    with pytest.raises(RecipeError, match="needs {text}"):
        resolve_translator({"model": "m", "prompt": "Translate."}, "de", "en")
    with pytest.raises(RecipeError, match="not a prefix"):
        resolve_translator({"model": "m"}, "de", "en", ">>en<<")
