from contextlib import closing

import pytest
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from bt_hf.decoding.decoder import GREEDY
from bt_hf.decoding.engines import Engines
from bt_hf.decoding.seq2seq import Seq2SeqTranslator
from bt_hf.decoding.transformers_engine import log_probabilities
from bt_hf.errors import ModelError
from bt_hf.models import FILLER, TAG, resolve_model
from bt_hf.models.directions import Request, t5_direction
from bt_hf.models.network import load_network
from bt_hf.models.vocabulary import Additions, save_extended
from bt_hf.ranks import Ranks
from tests.families import FAMILIES, TEXT, on_layout


@pytest.mark.parametrize(
    ("family", "head", "tail", "start"),
    [
        ("marian", [">>deu<<"], ["</s>"], ["<pad>"]),
        ("t5", ["▁translate", "▁English", "▁to", "▁German:"], ["</s>"], ["<pad>"]),
        ("nllb", ["eng_Latn"], ["</s>"], ["</s>", "deu_Latn"]),
        ("m2m100", ["__en__"], ["</s>"], ["</s>", "__de__"]),
        ("mbart50", ["en_XX"], ["</s>"], ["</s>", "de_DE"]),
        ("mbart25", [], ["</s>", "en_XX"], ["de_DE"]),
    ],
)
def test_each_family_is_told_its_direction_in_its_own_way(family_model, family, head, tail, start):
    model = family_model(family)
    spell = AutoTokenizer.from_pretrained(model.folder).convert_ids_to_tokens
    assert [spell(ids) for ids in (model.tokenizer.head, model.tokenizer.tail, model.tokenizer.start)] == [
        head,
        tail,
        start,
    ]


def test_t5_is_held_to_its_tasks_but_flan_is_not(family_model):
    with pytest.raises(ModelError, match="it translates en to de"):
        family_model("t5", "de", "en")
    assert family_model("flan-t5", "de", "en").tokenizer.prefix == "translate German to English: "


@pytest.mark.parametrize("family", FAMILIES)
def test_reserved_tokens_change_nothing_else_and_the_copy_works_in_plain_transformers(family_model, family, tmp_path):
    before = family_model(family)
    save_extended(before, Additions(), [TAG, FILLER], tmp_path)
    after = before.trained_into(tmp_path, "after")
    tokenizer = after.tokenizer

    def logits(model):
        (ids,), (target,) = model.tokenizer.encode_sources(TEXT[:1]), model.tokenizer.encode_targets(TEXT[3:4])
        inputs = torch.tensor([model.tokenizer.frame(ids)]), torch.tensor([model.tokenizer.start + target])
        return load_network(model)(inputs[0], decoder_input_ids=inputs[1]).logits[..., :20]

    assert torch.allclose(logits(before), logits(after), atol=1e-5)
    plain_tokenizer, network = AutoTokenizer.from_pretrained(tmp_path), AutoModelForSeq2SeqLM.from_pretrained(tmp_path)
    tag = tokenizer.source_pieces[TAG]
    assert tag != tokenizer.source_pieces[FILLER] and tag not in set(before.tokenizer.source_pieces.values()) - {
        before.tokenizer.pad
    }
    assert (plain_tokenizer.convert_tokens_to_ids(TAG), plain_tokenizer.pad_token_id) == (
        tag,
        network.config.pad_token_id,
    )
    (ids,) = tokenizer.encode_sources([f"{TAG} {TEXT[0]}"])
    assert tag not in ids
    assert tokenizer.frame([7], tagged=True) == [*tokenizer.head, tag, 7, *tokenizer.tail]

    plain = network.generate(
        **plain_tokenizer(tokenizer.prefix + TEXT[0], return_tensors="pt"), num_beams=1, max_new_tokens=8
    )
    with closing(Seq2SeqTranslator(Engines(after, Ranks(), "ctranslate2"))) as translator:
        (ours,) = translator.decode(tokenizer.encode_sources(TEXT[:1]), GREEDY)
    assert plain[0, :6].tolist() == [*tokenizer.start, *ours.ids, tokenizer.eos][:6]


@pytest.mark.parametrize("name", ["tc-big-en-pt", "en-de"])
def test_real_opus_layouts_take_the_tag_before_pad_and_convert(shared, tmp_path, name):
    layouts, borrowed = shared / "models/opus-mt-layouts", None
    if name == "en-de":  # an old config, with search settings in it; its own tokenizer files are not at hand
        borrowed = tmp_path / "borrowed"
        borrowed.mkdir()
        for file in ("source.spm", "target.spm"):
            (borrowed / file).symlink_to(layouts / "tc-big-fr-en/target.spm")
        (borrowed / "vocab.json").symlink_to(layouts / "de-en/vocab.json")
    before = resolve_model(str(on_layout(layouts / name, tmp_path / "before", borrowed)), *name.split("-")[-2:])
    save_extended(before, Additions(), [TAG], tmp_path / "after")
    after = before.trained_into(tmp_path / "after", "after")
    network, plain_tokenizer = load_network(after), AutoTokenizer.from_pretrained(after.folder)

    last = before.tokenizer.pad + 1
    assert after.tokenizer.source_pieces[TAG] == last - 1
    assert network.dtype == torch.float32
    assert {
        plain_tokenizer.pad_token_id,
        network.generation_config.decoder_start_token_id,
        len(plain_tokenizer) - 1,
    } == {last}
    sources = [after.tokenizer.frame(ids, tagged=True) for ids in after.tokenizer.encode_sources(TEXT[:1])]
    with closing(Seq2SeqTranslator(Engines(after, Ranks(), "ctranslate2"))) as translator:
        expected = log_probabilities(network, after.tokenizer, sources, [[5, 6]])[0]
        assert translator.decoder.score(sources, [[5, 6]])[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("target", "code"), [("de", "<2de>"), ("zh", "<2zh>"), ("zh-TW", "<2zh_Hant>")])
def test_madlad_is_told_the_variety(target, code):
    pieces = ["<2de>", "<2en>", "<2zh>", "<2zh_Hant>", "<2zh_Latn>"]
    assert t5_direction({}, pieces, Request("en", target)) == (code, [])
