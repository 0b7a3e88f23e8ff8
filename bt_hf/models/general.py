"""The tokenizer of every model but Marian: T5, NLLB, M2M-100, mBART and the rest."""

from pathlib import Path
from typing import Any

from bt_hf.models.directions import language_token, t5_prefix
from bt_hf.models.tokenizer import RARE_CHARACTERS, Tokenizer

_T5_TYPES = ("t5", "mt5", "umt5", "longt5")
_UNSTATED_MAX_LENGTH = 512


class GeneralTokenizer(Tokenizer):
    def __init__(self, folder: Path, config: dict[str, Any], source: str, target: str, prefix: str | None):
        from transformers import AutoTokenizer

        self.pretrained = tokenizer = AutoTokenizer.from_pretrained(folder)
        # M2M-100's tokenizer may leave its language tokens out of its vocabulary.
        language_ids = getattr(tokenizer, "lang_token_to_id", {})
        self.source_pieces = self.target_pieces = tokenizer.get_vocab() | language_ids
        self.eos, self.pad, self.unk = tokenizer.eos_token_id, tokenizer.pad_token_id, tokenizer.unk_token_id
        self.max_length = config.get("max_position_embeddings") or _UNSTATED_MAX_LENGTH
        self.rare_characters = frozenset(tokenizer.init_kwargs.get(RARE_CHARACTERS, ()))
        self._controls = {*tokenizer.all_special_ids, *language_ids.values(), *self.banned}

        if hasattr(type(tokenizer), "src_lang"):
            codes = list(getattr(tokenizer, "lang_code_to_id", None) or tokenizer.all_special_tokens)
            tokenizer.tgt_lang = language_token(codes, target)
            tokenizer.src_lang = language_token(codes, source)
        if prefix is None:
            prefix = t5_prefix(config, self.source_pieces, source, target) if config["model_type"] in _T5_TYPES else ""
        self.prefix = f"{prefix.strip()} ".lstrip()

        before, self.tail = self._around_text(tokenizer(text="a").input_ids)
        self.head = before + tokenizer(prefix.strip(), add_special_tokens=False).input_ids
        before, after = self._around_text(tokenizer(text_target="a").input_ids)
        # mBART-25 ends a target with its language, and starts the decoder from that. The rest force it second.
        first = config.get("decoder_start_token_id")
        self.start = after[1:] or [after[0] if first is None else first, *before]

    def encode_sources(self, texts: list[str]) -> list[list[int]]:
        if not texts:
            return []
        encoded = self.pretrained(
            texts,
            add_special_tokens=False,
            split_special_tokens=True,
            return_attention_mask=False,
            verbose=False,
        )
        # A unigram model finds `</s>` among its own pieces even so.
        return [
            ids if self._controls.isdisjoint(ids) else [self.unk if i in self._controls else i for i in ids]
            for ids in encoded.input_ids
        ]

    def encode_targets(self, texts: list[str]) -> list[list[int]]:
        return self.encode_sources(texts)

    def decode(self, targets: list[list[int]]) -> list[str]:
        known = len(self.target_pieces)  # the output layer may have spare rows
        spelled = ([i for i in ids if i < known and i not in self._controls] for ids in targets)
        return [" ".join(self.pretrained.decode(ids, clean_up_tokenization_spaces=False).split()) for ids in spelled]

    def target_subwords(self, text: str) -> list[str]:
        return self.pretrained.tokenize(text)

    def _round_trip(self, character: str, as_source: bool) -> str | None:
        (ids,) = self.encode_sources([character])
        return None if self.unk in ids else self.decode([ids])[0]

    def _around_text(self, ids: list[int]) -> tuple[list[int], list[int]]:
        """The special ids before and after the text "a"."""
        text = self.pretrained("a", add_special_tokens=False).input_ids
        at = ids.index(text[0])
        return ids[:at], ids[at + len(text) :]
