"""Tiny random models of each family, with that family's real tokenizer class."""

import io
import json
import shutil

import sentencepiece
import torch
import transformers as hf

TEXT = [
    "a man rides a bike down the street",
    "two dogs play in the snow",
    "translate English to German: the woman is reading a book",
    "ein Mann fährt mit dem Rad",
    "zwei Hunde spielen im Schnee",
]
FAMILIES = ["marian", "marian-separate", "t5", "flan-t5", "nllb", "m2m100", "mbart50", "mbart25"]

_BART = {
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 32,
    "decoder_ffn_dim": 32,
    "max_position_embeddings": 128,
    "init_std": 0.3,
    "scale_embedding": True,
}
_LETTERS = sorted(set("".join(TEXT).replace(" ", "▁")))
_WORDS = sorted({f"▁{word}" for line in TEXT for word in line.split()})


def build(family, folder):
    folder.mkdir(parents=True)
    torch.manual_seed(0)
    tokenizer, config = _BUILDERS[family.split("-")[0]](family, folder)
    network = hf.AutoModelForSeq2SeqLM.from_config(config)
    if family == "flan-t5":
        network.lm_head.weight = torch.nn.Parameter(torch.randn_like(network.lm_head.weight) / 4)
    if hasattr(network, "final_logits_bias"):
        network.final_logits_bias.normal_(std=0.1)
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def on_layout(layout, folder, tokenizer_from=None):
    """A narrow random Marian with the config and tokenizer files of a real OPUS-MT checkpoint."""
    folder.mkdir()
    config = json.loads((layout / "config.json").read_text()) | _BART | {"num_hidden_layers": 1}
    (folder / "config.json").write_text(json.dumps(config))
    network = hf.MarianMTModel(hf.MarianConfig.from_pretrained(folder))
    torch.save(network.state_dict(), folder / "pytorch_model.bin")
    for source in filter(None, (tokenizer_from, layout)):
        for file in source.iterdir():
            if file.name not in ("config.json", "model.safetensors"):
                shutil.copyfile(file, folder / file.name)
    return folder


def _spm(path, lines):
    proto = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines * 5), model_writer=proto, vocab_size=80, hard_vocab_limit=False, minloglevel=2
    )
    path.write_bytes(proto.getvalue())
    model = sentencepiece.SentencePieceProcessor(model_file=str(path))
    return [model.id_to_piece(i) for i in range(3, model.get_piece_size())]


def _vocabulary(path, pieces):
    vocabulary = {piece: i for i, piece in enumerate(dict.fromkeys(pieces))}
    path.write_text(json.dumps(vocabulary))
    return vocabulary


def _marian(family, folder):
    source, target = _spm(folder / "source.spm", TEXT[:3]), _spm(folder / "target.spm", TEXT[3:])
    files = [str(folder / name) for name in ("source.spm", "target.spm", "vocab.json")]
    if family == "marian":
        size = len(
            _vocabulary(folder / "vocab.json", ["</s>", "<unk>", ">>deu<<", ">>nld<<", *source, *target, "<pad>"])
        )
        tokenizer, own = hf.MarianTokenizer(*files, source_lang="en", target_lang="gmw"), {"vocab_size": size}
    else:
        sizes = [
            len(_vocabulary(folder / name, ["</s>", "<unk>", "<pad>", *pieces]))
            for name, pieces in (("vocab.json", source), ("target_vocab.json", target))
        ]
        tokenizer = hf.MarianTokenizer(*files, str(folder / "target_vocab.json"), separate_vocabs=True)
        own = {"vocab_size": sizes[0], "decoder_vocab_size": sizes[1], "share_encoder_decoder_embeddings": False}
    pad = tokenizer.pad_token_id
    return tokenizer, hf.MarianConfig(**_BART, **own, eos_token_id=0, pad_token_id=pad, decoder_start_token_id=pad)


def _t5(family, folder):
    pieces = [(piece, -1.0) for piece in ("<pad>", "</s>", "<unk>", *dict.fromkeys(_LETTERS + _WORDS))]
    tokenizer = hf.T5Tokenizer(vocab=pieces, extra_ids=0)
    tasks = {"translation_en_to_de": {"prefix": "translate English to German: "}}
    own = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False} if family == "flan-t5" else {}
    size = {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2}
    # The plain one has spare rows, as the real ones do. The other has none, so its matrices must grow.
    rows = len(tokenizer) + 4 * (family == "t5")
    return tokenizer, hf.T5Config(vocab_size=rows, decoder_start_token_id=0, task_specific_params=tasks, **size, **own)


def _nllb(family, folder):
    vocabulary = {piece: i for i, piece in enumerate(["<s>", "<pad>", "</s>", "<unk>", *_LETTERS])}
    tokenizer = hf.NllbTokenizer(vocab=vocabulary, merges=[])
    return tokenizer, hf.M2M100Config(vocab_size=len(tokenizer) + 2, **_BART)


def _m2m100(family, folder):
    pieces = _spm(folder / "sentencepiece.bpe.model", TEXT)
    _vocabulary(folder / "vocab.json", ["<s>", "<pad>", "</s>", "<unk>", *pieces])
    tokenizer = hf.M2M100Tokenizer(str(folder / "vocab.json"), str(folder / "sentencepiece.bpe.model"))
    return tokenizer, hf.M2M100Config(vocab_size=max(tokenizer.lang_code_to_id.values()) + 9, **_BART)


def _mbart(family, folder):
    # mBART-50's tokenizer takes SentencePiece's order, and renumbers it.
    controls = ["<unk>", "<s>", "</s>"] if family == "mbart50" else ["<s>", "<pad>", "</s>", "<unk>"]
    pieces = [(piece, -1.0) for piece in (*controls, *dict.fromkeys(_LETTERS + _WORDS))]
    tokenizer = (hf.MBart50Tokenizer if family == "mbart50" else hf.MBartTokenizer)(vocab=pieces)
    start = {"decoder_start_token_id": 2} if family == "mbart50" else {}
    return tokenizer, hf.MBartConfig(vocab_size=len(tokenizer), **_BART, **start, normalize_before=True)


_BUILDERS = {
    "marian": _marian,
    "t5": _t5,
    "flan": _t5,
    "nllb": _nllb,
    "m2m100": _m2m100,
    "mbart50": _mbart,
    "mbart25": _mbart,
}
