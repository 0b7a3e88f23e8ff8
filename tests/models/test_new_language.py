import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import cosine_similarity
from transformers import AutoTokenizer, BartConfig

from bt_hf.errors import ModelError
from bt_hf.models import Model, resolve_model
from bt_hf.models.ibm_model import translations
from bt_hf.models.network import load_network
from bt_hf.models.new_language import save_with_languages
from tests.families import FAMILIES, TEXT
from tests.models.test_vocabulary import assert_converts, assert_whole_in_plain_transformers

# No family has a code for Upper Sorbian or for Chuvash.
LINES = {
    "en": TEXT[:2] * 4,
    "de": TEXT[3:] * 4,
    "hsb": ["muž jědźe z kolesom po dróze", "dwaj psaj hrajkataj w sněze"] * 4,
    "cv": ["арҫын урампа велосипедпа пырать", "икӗ йытӑ юрта выляҫҫӗ"] * 4,
}


def taught(folder, source, target, into):
    new = [language for language in (source, target) if language in ("hsb", "cv")]
    model = resolve_model(str(folder), source, target, new_languages=["hsb", "cv"])
    assert model.lacks == new
    save_with_languages(model, pa.table({side: LINES[side] for side in (source, target)}), 1, into)
    return Model.open("taught", into, source, target)


@pytest.mark.parametrize(
    ("family", "source", "target"),
    [
        *((family, "cv", "hsb") for family in FAMILIES),
        *((family, "en", "hsb") for family in ("marian", "t5", "nllb")),
        *((family, "hsb", "de") for family in ("marian", "t5", "m2m100")),
    ],
)
def test_a_model_gets_the_pieces_of_a_new_language_and_declares_it(family_model, family, source, target, tmp_path):
    before = family_model(family)
    after = taught(before.folder, source, target, tmp_path / "after")
    assert Model.open("again", after.folder, source, target, new_languages=["hsb", "cv"]).lacks == []
    assert_whole_in_plain_transformers(after, LINES[source], LINES[target])
    if family != "marian-separate":
        assert_converts(after, tmp_path / "converted")
    if target == "hsb" and family != "marian-separate":
        assert len(after.tokenizer.encode_targets(LINES["hsb"])[0]) < len(LINES["hsb"][0]) / 2
    if source != "en":
        assert after.tokenizer.rare_characters.isdisjoint("".join(LINES[source]))
    else:
        assert after.tokenizer.encode_sources(LINES["en"]) == before.tokenizer.encode_sources(LINES["en"])


def test_each_family_names_the_new_language_in_its_own_way(family_model, tmp_path):
    def tokenizer(family):
        return taught(family_model(family).folder, "en", "hsb", tmp_path / family).tokenizer

    assert tokenizer("marian").prefix == ">>hsb<< "
    assert tokenizer("t5").prefix == "translate English to Upper Sorbian: "
    assert (nllb := tokenizer("nllb")).start[1] == nllb.target_pieces["hsb_Latn"]
    borrowed = tokenizer("m2m100").pretrained.tgt_lang
    with pytest.raises(ModelError, match=f"no code for `{borrowed}`"):
        Model.open("taught", tmp_path / "m2m100", "en", borrowed)


def test_a_marian_with_one_target_gives_up_the_old_one(shared, tmp_path):
    after = taught(shared / "models/captions-en-de", "en", "hsb", tmp_path / "after")
    assert "▁Mann" not in after.tokenizer.target_pieces and "▁man" in after.tokenizer.source_pieces
    assert_converts(after, tmp_path / "converted")
    with pytest.raises(ModelError, match="it translates en to hsb"):
        Model.open("taught", after.folder, "en", "de")


@pytest.mark.parametrize("family", ["marian", "t5", "nllb", "m2m100", "mbart50"])
def test_an_undeclared_language_is_refused_with_the_setting_that_teaches_it(family_model, family):
    folder = str(family_model(family).folder)
    with pytest.raises(ModelError, match=r"new_languages: \[hsb\]"):
        resolve_model(folder, "en", "hsb")
    with pytest.raises(ModelError, match=r"new_languages: \[cv\]"):
        resolve_model(folder, "cv", "hsb", new_languages=["hsb"])
    assert resolve_model(folder, "en", "de", new_languages=["de"]).lacks == []


@pytest.mark.parametrize(
    ("family", "language"), [("nllb", "sr-Latn"), ("m2m100", "sr-Latn"), ("marian", "nl-Cyrl"), ("nllb", "elvish")]
)
def test_a_new_script_or_a_language_with_no_standard_code_gets_its_own(family_model, family, language, tmp_path):
    model = resolve_model(str(family_model(family).folder), "en", language, new_languages=[language])
    assert model.lacks == [language]
    save_with_languages(model, pa.table({"en": LINES["en"], language: LINES["hsb"]}), 1, tmp_path)
    assert Model.open("taught", tmp_path, "en", language, new_languages=[language]).lacks == []


def test_another_family_says_that_it_cannot_learn_a_language(family_model, tmp_path):
    AutoTokenizer.from_pretrained(family_model("t5").folder).save_pretrained(tmp_path)
    BartConfig().save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="only Marian, T5"):
        Model.open("bart", tmp_path, "en", "hsb", new_languages=["hsb"])


def test_a_new_piece_starts_near_the_old_targets_word_for_it(shared, tmp_path):
    model = resolve_model(str(shared / "models/captions-en-de"), "en", "cs", new_languages=["cs"])
    lines = {
        side: (shared / f"data/czech/bitext.{side}").read_text("utf-8").splitlines()[:400] for side in ("en", "cs")
    }
    save_with_languages(model, pa.table(lines), 1, tmp_path)
    after = model.trained_into(tmp_path, "after")
    old, new = (load_network(each).get_output_embeddings().weight for each in (model, after))
    for czech, german in [("▁muž", "▁Mann"), ("▁pes", "▁Hund"), ("▁žena", "▁Frau")]:
        nearest = cosine_similarity(old, new[after.tokenizer.target_pieces[czech]]).argmax()
        assert nearest == model.tokenizer.target_pieces[german]


@given(st.permutations(range(12)))
def test_alignment_finds_a_word_for_word_dictionary(dictionary):
    ours = [[first, second] for first in range(12) for second in range(first)]
    found = translations(ours, [[dictionary[id_] for id_ in reversed(ids)] for ids in ours])
    assert [max(found[id_], key=found[id_].get) for id_ in range(12)] == dictionary
