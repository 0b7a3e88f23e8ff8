import json
import shutil

import pytest
import sentencepiece
import torch
import transformers as hf
from safetensors.torch import load_file, save_file

from bt_hf.errors import ModelError
from bt_hf.models import Model, resolve_model
from bt_hf.models.network import load_network
from bt_hf.models.soundness import require_sound_vocabulary
from bt_hf.models.vocabulary import Additions, save_extended
from tests.families import TEXT


@pytest.fixture
def marian(family_model, tmp_path):
    return shutil.copytree(family_model("marian").folder, tmp_path / "model")


def with_head(folder, make):
    weights = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
    (folder / "model.safetensors").unlink()
    return weights | {"lm_head.weight": make(weights["model.shared.weight"])}


def test_a_head_that_the_config_denies_is_refused(marian):
    save_file(with_head(marian, torch.randn_like), marian / "model.safetensors")
    with pytest.raises(ModelError, match="ties its output layer"):
        resolve_model(str(marian), "en", "de")


def test_such_a_head_in_a_pickle_is_refused_when_it_is_loaded(marian):
    torch.save(with_head(marian, torch.randn_like), marian / "pytorch_model.bin")
    with pytest.raises(ModelError, match="ties its output layer"):
        load_network(resolve_model(str(marian), "en", "de"))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_stored_copy_of_the_embeddings_is_a_tied_head(marian, dtype):
    weights = {name: tensor.to(dtype) for name, tensor in with_head(marian, torch.clone).items()}
    save_file(weights, marian / "model.safetensors")
    network = load_network(resolve_model(str(marian), "en", "de"))
    assert network.lm_head.weight is network.model.shared.weight


@pytest.mark.parametrize(("family", "file"), [("marian", "target.spm"), ("m2m100", "sentencepiece.bpe.model")])
def test_a_sentencepiece_model_from_elsewhere_is_refused(family_model, shared, tmp_path, family, file):
    folder = shutil.copytree(family_model(family).folder, tmp_path / "model")
    shutil.copyfile(shared / "models/captions-en-de/target.spm", folder / file)
    with pytest.raises(ModelError, match=f"of the commonest pieces of its {file}"):
        resolve_model(str(folder), "en", "de")


def test_real_vocabularies_pass_but_not_with_each_others_files(shared, tmp_path):
    layouts = shared / "models/opus-mt-layouts"
    folder = shutil.copytree(layouts / "tc-big-fr-en", tmp_path / "model", copy_function=shutil.copyfile)
    require_sound_vocabulary(Model.open("whole", folder, "fr", "en"))
    shutil.copyfile(layouts / "tc-big-en-pt/vocab.json", folder / "vocab.json")
    with pytest.raises(ModelError, match="pieces of its source.spm"):
        require_sound_vocabulary(Model.open("mixed", folder, "fr", "en", prefix=""))


def test_a_vocabulary_larger_than_the_weights_is_refused(marian):
    vocabulary = json.loads((marian / "vocab.json").read_text())
    (marian / "vocab.json").write_text(json.dumps(vocabulary | {"more": len(vocabulary)}))
    with pytest.raises(ModelError, match="has room for"):
        resolve_model(str(marian), "en", "de")


@pytest.mark.parametrize("family", ["mbart50", "mt5"])
def test_a_tokenizer_published_as_only_a_sentencepiece_model_opens_and_grows(family_model, tmp_path, family):
    folder = tmp_path / "model"
    if family == "mbart50":
        config = hf.AutoConfig.from_pretrained(family_model(family).folder, vocab_size=200)
        name, ids, settings = "sentencepiece.bpe.model", {}, {"tokenizer_class": "MBart50Tokenizer"}
    else:
        config = hf.MT5Config(d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2, vocab_size=200)
        name, ids, settings = "spiece.model", {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}, {"extra_ids": 0}
    hf.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    with (folder / name).open("wb") as file:
        options = {"vocab_size": 80, "hard_vocab_limit": False, "minloglevel": 2, **ids}
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(TEXT * 5), model_writer=file, **options)

    model = resolve_model(str(folder), "en", "de")
    save_extended(model, Additions(target=("\u00a0", "µ")), [], tmp_path / "after")
    tokenizer, lines = model.trained_into(tmp_path / "after", "after").tokenizer, ["zwei\u00a0µm Schnee"]
    assert tokenizer.decode(tokenizer.encode_targets(lines)) == lines
