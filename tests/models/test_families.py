import pytest
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from bt_hf.decoding.decoder import GREEDY
from bt_hf.decoding.engines import Engines
from bt_hf.decoding.transformers_engine import log_probabilities
from bt_hf.decoding.translator import Translator
from bt_hf.errors import ModelError
from bt_hf.models import FILLER, TAG, resolve_model
from bt_hf.models.network import load_network
from bt_hf.models.reserved import save_with_tokens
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
    assert [spell(ids) for ids in (model.codec.head, model.codec.tail, model.codec.start)] == [head, tail, start]


def test_t5_is_held_to_its_tasks_but_flan_is_not(family_model):
    with pytest.raises(ModelError, match="it translates en to de"):
        family_model("t5", "de", "en")
    assert family_model("flan-t5", "de", "en").codec.prefix == "translate German to English: "


@pytest.mark.parametrize("family", FAMILIES)
def test_reserved_tokens_change_nothing_else_and_the_copy_works_in_plain_transformers(family_model, family, tmp_path):
    before = family_model(family)
    save_with_tokens(before, [TAG, FILLER], tmp_path)
    after = before.trained_into(tmp_path, "after")
    codec = after.codec

    def logits(model):
        (ids,), (target,) = model.codec.encode_sources(TEXT[:1]), model.codec.encode_targets(TEXT[3:4])
        inputs = torch.tensor([model.codec.frame(ids)]), torch.tensor([model.codec.start + target])
        return load_network(model)(inputs[0], decoder_input_ids=inputs[1]).logits[..., :20]

    assert torch.allclose(logits(before), logits(after), atol=1e-5)
    tokenizer, network = AutoTokenizer.from_pretrained(tmp_path), AutoModelForSeq2SeqLM.from_pretrained(tmp_path)
    tag = codec.source_pieces[TAG]
    assert tag != codec.source_pieces[FILLER] and tag not in set(before.codec.source_pieces.values()) - {
        before.codec.pad
    }
    assert (tokenizer.convert_tokens_to_ids(TAG), tokenizer.pad_token_id) == (tag, network.config.pad_token_id)
    (ids,) = codec.encode_sources([f"{TAG} {TEXT[0]}"])
    assert tag not in ids
    assert codec.frame([7], tagged=True) == [*codec.head, tag, 7, *codec.tail]

    plain = network.generate(**tokenizer(codec.prefix + TEXT[0], return_tensors="pt"), num_beams=1, max_new_tokens=8)
    with Translator(Engines(after, Ranks(), "ctranslate2")) as translator:
        (ours,) = translator.decode(codec.encode_sources(TEXT[:1]), GREEDY)
    assert plain[0, :6].tolist() == [*codec.start, *ours.ids, codec.eos][:6]


@pytest.mark.parametrize("name", ["tc-big-en-pt", "tc-big-fr-en", "en-de"])
def test_real_opus_layouts_take_the_tag_before_pad_and_convert(shared, tmp_path, name):
    layouts, borrowed = shared / "models/opus-mt-layouts", None
    if name == "en-de":  # an old config, with search settings in it; its own tokenizer files are not at hand
        borrowed = tmp_path / "borrowed"
        borrowed.mkdir()
        for file in ("captions-en-de/source.spm", "captions-en-de/target.spm", "opus-mt-layouts/de-en/vocab.json"):
            (borrowed / file.split("/")[-1]).symlink_to(shared / "models" / file)
    before = resolve_model(str(on_layout(layouts / name, tmp_path / "before", borrowed)), *name.split("-")[-2:])
    save_with_tokens(before, [TAG], tmp_path / "after")
    after = before.trained_into(tmp_path / "after", "after")
    network, tokenizer = load_network(after), AutoTokenizer.from_pretrained(after.folder)

    last = before.codec.pad + 1
    assert after.codec.source_pieces[TAG] == last - 1
    assert network.dtype == torch.float32
    assert {tokenizer.pad_token_id, network.generation_config.decoder_start_token_id, len(tokenizer) - 1} == {last}
    sources = [after.codec.frame(ids, tagged=True) for ids in after.codec.encode_sources(TEXT[:1])]
    with Translator(Engines(after, Ranks(), "ctranslate2")) as translator:
        expected = log_probabilities(network, after.codec, sources, [[5, 6]])[0]
        assert translator.decoder.score(sources, [[5, 6]])[0] == pytest.approx(expected, abs=1e-3)


def test_a_model_that_has_the_tag_reuses_it(toy, tmp_path):
    save_with_tokens(toy.model("xx-yy"), [TAG], tmp_path / "once")
    once = toy.model("xx-yy").trained_into(tmp_path / "once", "once")
    save_with_tokens(once, [TAG], tmp_path / "twice")
    assert once.trained_into(tmp_path / "twice", "twice").codec.source_pieces == once.codec.source_pieces
