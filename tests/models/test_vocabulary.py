import json
import os
import stat
import subprocess
import sys
from collections import Counter

import pytest
import torch
from ctranslate2.converters import TransformersConverter
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from bt_hf.models import FILLER, TAG, resolve_model
from bt_hf.models.network import load_network
from bt_hf.models.vocabulary import OCCURRENCES_TO_LEARN, Additions, missing_characters, save_extended
from tests.families import FAMILIES, TEXT, on_layout

SOURCES = ["a man in Łódź pays 5 € for {x}", "two dogs — 5 µg ²"]
TARGETS = ["Łódź ein Mann zahlt 5 € für {x} ?", "zwei\u00a0Hunde\u202f! می\u200cخواهم 你好，世界… — 5 µg m² 🙂"]


def extended(model, folder, tokens=(TAG, FILLER), sources=SOURCES, targets=TARGETS):
    additions = missing_characters(model, Counter("".join(sources)), Counter("".join(targets)))
    save_extended(model, additions, tokens, folder)
    return model.trained_into(folder, "extended")


def assert_whole_in_plain_transformers(model, sources, targets):
    tokenizer, plain = model.tokenizer, AutoTokenizer.from_pretrained(model.folder)
    source_ids, target_ids = tokenizer.encode_sources(sources), tokenizer.encode_targets(targets)
    assert not any(tokenizer.unk in ids for ids in source_ids)
    assert tokenizer.decode(target_ids) == targets
    inputs = plain([tokenizer.prefix + line for line in sources], text_target=targets)
    assert inputs.input_ids == [tokenizer.frame(ids) for ids in source_ids]
    assert plain.batch_decode(inputs.labels, skip_special_tokens=True) == targets
    network = AutoModelForSeq2SeqLM.from_pretrained(model.folder)
    network.generate(**plain(sources[:1], return_tensors="pt"), max_new_tokens=3)
    assert [tokenizer.unk] in network.generation_config.bad_words_ids
    assert plain.pad_token_id == network.config.pad_token_id == tokenizer.pad


def assert_converts(model, folder):
    """With CTranslate2's own converter, whose vocabulary must number the pieces as ours does."""
    TransformersConverter(str(model.folder)).convert(str(folder))
    converted = json.loads((folder / "shared_vocabulary.json").read_text(encoding="utf-8"))
    assert all(converted[id_] == piece for piece, id_ in model.tokenizer.source_pieces.items() if piece != "<pad>")


def logits_by_piece(model):
    tokenizer = model.tokenizer
    (source,), (target,) = tokenizer.encode_sources(TEXT[:1]), tokenizer.encode_targets(TEXT[3:4])
    inputs = torch.tensor([tokenizer.frame(source)]), torch.tensor([tokenizer.start + target])
    logits = load_network(model)(inputs[0], decoder_input_ids=inputs[1]).logits[0, -1].tolist()
    return {piece: logits[id_] for piece, id_ in tokenizer.target_pieces.items()}


@pytest.mark.parametrize("family", FAMILIES)
def test_new_characters_come_through_and_change_nothing_else(family_model, family, tmp_path):
    before = family_model(family)
    after = extended(before, tmp_path / "after")
    # mBART-25's tokenizer class cannot keep a no-break space.
    targets = [" ".join(line.split()) for line in TARGETS] if family == "mbart25" else TARGETS
    assert_whole_in_plain_transformers(after, SOURCES, targets)
    assert not missing_characters(after, Counter("".join(SOURCES)), Counter("".join(TARGETS)))
    old, new = logits_by_piece(before), logits_by_piece(after)
    assert {piece: new[piece] for piece in old} == pytest.approx(old, abs=1e-4)
    if family != "marian-separate":  # the converter knows only joint vocabularies
        assert_converts(after, tmp_path / "converted")


@pytest.mark.parametrize("family", ["marian", "t5", "nllb", "m2m100"])
def test_text_has_the_same_ids_whichever_tokens_are_reserved_and_a_model_can_grow_twice(family_model, family, tmp_path):
    bare = extended(family_model(family), tmp_path / "bare", tokens=[]).tokenizer
    tagged = extended(family_model(family), tmp_path / "tagged")
    assert bare.encode_targets(TARGETS) == tagged.tokenizer.encode_targets(TARGETS)

    again = extended(tagged, tmp_path / "again", targets=["żółw"])
    assert_whole_in_plain_transformers(again, SOURCES, [*TARGETS, "żółw"])
    assert again.tokenizer.source_pieces.keys() - tagged.tokenizer.source_pieces.keys() == {"ż", "ł"}
    assert_converts(again, tmp_path / "converted")


@pytest.mark.parametrize("family", ["marian", "t5"])
def test_a_rare_character_cannot_be_copied_until_a_training_has_enough_of_it(family_model, family, tmp_path):
    lines = ["€" * OCCURRENCES_TO_LEARN + "£"]
    once = extended(family_model(family), tmp_path / "once", sources=lines, targets=lines)
    assert [(once.tokenizer.can_write(c), once.tokenizer.cannot_copy(c)) for c in "€£"] == [(True, False), (True, True)]
    lines = ["£" * OCCURRENCES_TO_LEARN]
    assert not extended(once, tmp_path / "twice", sources=lines, targets=lines).tokenizer.cannot_copy("£")


def test_the_key_changes_only_when_a_character_is_new_or_no_longer_rare(family_model):
    def additions(count):
        counts = Counter({"a": 9, "€": count, "\t": 1})
        return missing_characters(family_model("marian"), counts, counts)

    assert additions(1).characters == ["€"]
    assert additions(1).key == additions(2).key != additions(100).key == additions(1_000).key
    assert not Additions()


@pytest.mark.parametrize("name", ["tc-big-en-pt", "tc-big-fr-en"])
def test_real_opus_layouts_grow_and_convert(shared, tmp_path, name):
    folder = on_layout(shared / "models/opus-mt-layouts" / name, tmp_path / "before")
    after = extended(resolve_model(str(folder), *name.split("-")[-2:]), tmp_path / "after")
    assert_whole_in_plain_transformers(after, SOURCES, TARGETS)
    assert_converts(after, tmp_path / "converted")


@pytest.mark.parametrize("name", ["captions", "t5-small"])
def test_a_trained_model_translates_as_before(shared, tmp_path, name):
    before = resolve_model(
        str(shared / "models/captions-en-de") if name == "captions" else f"google-t5/{name}", "en", "de"
    )
    files = [shared / "data" / file for file in ("czech/dev.cs", "scripts/ntrex.zh", "captions/dev.en")]
    czech, chinese, english = (file.read_text(encoding="utf-8").splitlines() for file in files)
    after = extended(before, tmp_path / "after", targets=[*czech, *chinese, *TARGETS])
    assert len(after.tokenizer.target_pieces) > len(before.tokenizer.target_pieces) + 1_000
    assert_whole_in_plain_transformers(after, SOURCES, [*TARGETS, *czech[:50]])
    assert_converts(after, tmp_path / "converted")

    def translations(model):
        plain, tokenizer = AutoTokenizer.from_pretrained(model.folder), model.tokenizer
        inputs = plain([tokenizer.prefix + line for line in english[:16]], padding=True, return_tensors="pt")
        found = load_network(model).generate(**inputs, num_beams=1, max_length=24, suppress_tokens=tokenizer.banned)
        return tokenizer.decode(found.tolist())

    assert translations(after) == translations(before)


def test_the_weights_get_the_mode_that_the_umask_gives(family_model, tmp_path):
    previous = os.umask(0o027)
    try:
        save_extended(family_model("marian"), Additions(), [], tmp_path)
    finally:
        os.umask(previous)
    assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()} == {0o640}


def test_finding_missing_characters_does_not_import_torch():
    check = "import sys, bt_hf.models.vocabulary; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_marian_keeps_a_token_that_its_owner_added_after_pad(family_model, tmp_path):
    before = family_model("marian")
    plain, network = AutoTokenizer.from_pretrained(before.folder), load_network(before)
    plain.add_tokens(["<formal>"])
    network.resize_token_embeddings(len(plain))
    for part in (plain, network):
        part.save_pretrained(tmp_path / "before")
    after = extended(before.trained_into(tmp_path / "before", "before"), tmp_path / "after")
    moved = AutoTokenizer.from_pretrained(after.folder).convert_tokens_to_ids("<formal>")
    assert torch.equal(load_network(after).model.shared.weight[moved], network.model.shared.weight[-1])
    assert_whole_in_plain_transformers(after, SOURCES, TARGETS)
