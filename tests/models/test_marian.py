import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from bt_hf.errors import ModelError
from bt_hf.models import Model, resolve_model


def layout(shared, name, source, target, prefix=None):
    return Model.open(name, shared / "models" / "opus-mt-layouts" / name, source, target, prefix)


@pytest.mark.parametrize(("name", "source", "target"), [("tc-big-fr-en", "fr", "en"), ("tc-big-en-pt", "en", "pt")])
def test_ids_equal_those_of_marian_tokenizer_on_real_text(shared, name, source, target):
    files = ["news/newstest2014-enfr.fr", "news/newstest2014-enfr.en", "scripts/ntrex.zh", "medical/dev.fr"]
    lines = [line for file in files for line in (shared / "data" / file).read_text().splitlines()[:500]]
    model = layout(shared, name, source, target)
    tokenizer, plain_tokenizer = model.tokenizer, AutoTokenizer.from_pretrained(model.folder)
    sources, targets = tokenizer.encode_sources(lines), tokenizer.encode_targets(lines)
    assert [tokenizer.frame(ids) for ids in sources] == plain_tokenizer(
        [tokenizer.prefix + line for line in lines]
    ).input_ids
    assert [[*ids, tokenizer.eos] for ids in targets] == plain_tokenizer(text_target=lines).input_ids
    assert tokenizer.decode(targets) == [
        " ".join(text.split())
        for text in plain_tokenizer.decode(targets, skip_special_tokens=True, clean_up_tokenization_spaces=False)
    ]


@given(parts=st.lists(st.sampled_from(["</s>", "<pad>", ">>deu<<", "<BT>", ">> he said <<", "a man", " ", "é"])))
def test_text_never_becomes_a_control_token(family_model, parts):
    tokenizer = family_model("marian").tokenizer
    (source,), (target,) = tokenizer.encode_sources(["".join(parts)]), tokenizer.encode_targets(["".join(parts)])
    assert not {tokenizer.eos, tokenizer.pad, *tokenizer.head} & {*source, *target}


def test_a_quotation_in_angle_brackets_keeps_its_words(family_model):
    tokenizer = family_model("marian").tokenizer
    (ids,) = tokenizer.encode_sources([">> a man << rides"])
    assert tokenizer.decode([ids]) == ["a man rides"]


@pytest.mark.parametrize(("target", "code"), [("pt", ">>por<< "), ("pt-BR", ">>pob<< "), ("pob", ">>pob<< ")])
def test_the_target_chooses_the_language_code(shared, target, code):
    assert layout(shared, "tc-big-en-pt", "en", target).tokenizer.prefix == code


def test_an_unknown_code_is_refused_rather_than_made_unk(family_model):
    with pytest.raises(ModelError, match="no code for `fr`. Its codes: deu, nld"):
        family_model("marian", target="fr")
    with pytest.raises(ModelError, match="no language code `>>xyz<<`"):
        resolve_model(str(family_model("marian").folder), "en", "de", prefix=">>xyz<<")


@pytest.mark.parametrize(
    ("declared", "accepted"),
    [
        (("de", "en"), False),
        (("eng", "deu"), True),
        (("ROMANCE", "gmw"), True),
        (("fr+en", "de"), True),
        (("fr+it", "de"), False),
    ],
)
def test_declared_languages_must_not_contradict_the_direction(toy, tmp_path, declared, accepted):
    folder = shutil.copytree(toy.folder / "xx-yy", tmp_path / "model")
    (folder / "tokenizer_config.json").write_text(json.dumps({"source_lang": declared[0], "target_lang": declared[1]}))
    if accepted:
        assert resolve_model(str(folder), "en", "de").tokenizer.head == []
    else:
        with pytest.raises(ModelError, match="Cannot translate en to de with .* it translates"):
            resolve_model(str(folder), "en", "de")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "model.safetensors").unlink(), "has no weights"),
        (lambda folder: (folder / "model.safetensors").write_text("version https://git-lfs"), "git lfs pull"),
        (lambda folder: (folder / "model.safetensors").write_text("half"), "is damaged"),
        (lambda folder: (folder / "source.spm").unlink(), "not a whole transformers model.*source.spm"),
        (lambda folder: (folder / "config.json").write_text('{"model_type": "bert"}'), "not an encoder-decoder"),
        (shutil.rmtree, "There is no model folder"),
    ],
)
def test_a_broken_model_folder_is_refused_at_once(toy, tmp_path, damage, message):
    damage(shutil.copytree(toy.folder / "xx-yy", tmp_path / "model"))
    with pytest.raises(ModelError, match=message):
        resolve_model(str(tmp_path / "model"), "xx", "yy")
