import sentencepiece

from bt_hf.hub.model_files import model_files
from tests.families import TEXT


def test_an_uploaded_sentencepiece_model_holds_neither_paths_nor_training_text(tmp_path):
    (tmp_path / "private.txt").write_text("\n".join(TEXT * 5), encoding="utf-8")
    (tmp_path / "pytorch_model.bin").touch()
    options = {"vocab_size": 80, "hard_vocab_limit": False, "minloglevel": 2}
    prefix = tmp_path / "spiece"
    sentencepiece.SentencePieceTrainer.train(input=tmp_path / "private.txt", model_prefix=prefix, **options)
    # Older versions wrote a self-test: field 4, with a sample (field 1) of an input sentence (field 1).
    before = prefix.with_suffix(".model").read_bytes() + b"\x22\x0a\x0a\x08\x0a\x06secret"
    prefix.with_suffix(".model").write_bytes(before)

    after = model_files(tmp_path)["spiece.model"]
    assert str(tmp_path).encode() in before
    assert str(tmp_path).encode() not in after and b"secret" not in after
    old, new = (sentencepiece.SentencePieceProcessor(model_proto=proto) for proto in (before, after))
    assert new.encode(TEXT) == old.encode(TEXT)
