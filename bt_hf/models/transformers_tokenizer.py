"""The tokenizer of every model but Marian, by way of transformers' own: T5, NLLB, M2M-100, mBART and the rest."""

import re
import threading
from functools import cached_property
from pathlib import Path
from typing import Any

lazy from transformers import AutoTokenizer

from bt_hf.errors import ModelError
from bt_hf.models.directions import Request, language_token, stand_in, t5_direction
from bt_hf.models.tokenizer import RARE_CHARACTERS, Tokenizer, on_one_line

T5_TYPES = ("t5", "mt5", "umt5", "longt5")
BORROWED_CODES = (
    "borrowed_language_codes"  # our key in tokenizer_config.json: the code that each new language took over
)

# The classes whose files we can edit. A T5 gets the last when it learns a no-break space.
_GROWING_CLASSES = ("T5", "Nllb", "M2M100", "MBart", "MBart50", "TokenizersBackend")
_UNSTATED_MAX_LENGTH = 512
_NOT_TEXT = re.compile(r"▁?<.+>")  # bytes, sentinels and MADLAD's codes
_ENCODING = threading.Lock()  # a call may change the tokenizer's settings, which fails while another thread encodes


class TransformersTokenizer(Tokenizer):
    def __init__(self, folder: Path, config: dict[str, Any], request: Request):
        self.pretrained = tokenizer = AutoTokenizer.from_pretrained(folder)
        # M2M-100's tokenizer may leave its language tokens out of its vocabulary.
        language_ids = getattr(tokenizer, "lang_token_to_id", {})
        self.source_pieces = self.target_pieces = tokenizer.get_vocab() | language_ids
        self.spare_entries = getattr(tokenizer, "num_madeup_words", 0)
        self.eos, self.pad, self.unk = tokenizer.eos_token_id, tokenizer.pad_token_id, tokenizer.unk_token_id
        self.max_length = config.get("max_position_embeddings") or _UNSTATED_MAX_LENGTH
        self.rare_characters = frozenset(tokenizer.init_kwargs.get(RARE_CHARACTERS, ()))
        self._controls = {*tokenizer.all_special_ids, *language_ids.values(), *self.banned}
        self._model_type = config["model_type"]

        prefix, self.lacks = request.prefix or "", request.lacks([], [])
        if self.has_language_codes:
            self._choose_codes(request)
        elif self._model_type in T5_TYPES:
            prefix, self.lacks = t5_direction(config, self.source_pieces, request)
        if self.lacks and not self._can_grow:
            raise ModelError("only Marian, T5, NLLB, M2M-100 and mBART models can learn `new_languages`.")
        self.prefix = f"{prefix.strip()} ".lstrip()

        before, self.tail = self._around_text(tokenizer(text="a").input_ids)
        self.head = before + tokenizer(prefix.strip(), add_special_tokens=False).input_ids
        before, after = self._around_text(tokenizer(text_target="a").input_ids)
        # mBART-25 ends a target with its language, and starts the decoder from that. The rest force it second.
        first = config.get("decoder_start_token_id")
        self.start = after[1:] or [after[0] if first is None else first, *before]

    @property
    def has_language_codes(self) -> bool:
        return hasattr(type(self.pretrained), "src_lang")

    @property
    def has_fixed_codes(self) -> bool:
        """M2M-100's and mBART's codes are written into their tokenizer classes. NLLB's are in its files."""
        return hasattr(self.pretrained, "lang_code_to_id")

    @property
    def borrowed_codes(self) -> dict[str, str]:
        return self.pretrained.init_kwargs.get(BORROWED_CODES, {})

    def _choose_codes(self, request: Request) -> None:
        tokenizer, borrowed = self.pretrained, self.borrowed_codes
        own = tokenizer.lang_code_to_id if self.has_fixed_codes else tokenizer.all_special_tokens
        code_of = {code: code for code in own if code not in borrowed.values()} | borrowed
        self.lacks = request.lacks(code_of, code_of)
        known = [language for language in (request.target, request.source) if language not in self.lacks]
        chosen = {language: code_of[language_token(list(code_of), language)] for language in known}
        for language in self.lacks:
            chosen[language] = stand_in(code_of.values(), language, taken=[*chosen.values(), *borrowed.values()])
        tokenizer.tgt_lang, tokenizer.src_lang = chosen[request.target], chosen[request.source]

    def can_add(self, character: str) -> bool:
        # mBART-25's class splits at every kind of space, and no other class can place its language codes.
        if character.isspace() and self._class_name == "MBart":
            return False
        return self._can_grow and super().can_add(character)

    @cached_property
    def _can_grow(self) -> bool:
        return self._model_type in (*T5_TYPES, "m2m_100", "mbart") and self._class_name in _GROWING_CLASSES

    @property
    def _class_name(self) -> str:
        return type(self.pretrained).__name__.removesuffix("Tokenizer")

    def encode_sources(self, texts: list[str]) -> list[list[int]]:
        if not texts:
            return []
        with _ENCODING:
            encoded = self.pretrained(
                texts, add_special_tokens=False, split_special_tokens=True, return_attention_mask=False, verbose=False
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
        return [on_one_line(self.pretrained.decode(ids, clean_up_tokenization_spaces=False)) for ids in spelled]

    def target_subwords(self, text: str) -> list[str]:
        with _ENCODING:
            return self.pretrained.tokenize(text)

    @property
    def common_source_pieces(self) -> list[str]:
        special = {*self._controls, *self.pretrained.added_tokens_decoder}
        by_id = sorted((id_, piece) for piece, id_ in self.source_pieces.items() if id_ not in special)
        return [piece for _, piece in by_id if not _NOT_TEXT.fullmatch(piece)]

    def _round_trip(self, text: str, as_source: bool) -> str | None:
        (ids,) = self.encode_sources([text])
        return None if self.unk in ids else self.decode([ids])[0]

    def _around_text(self, ids: list[int]) -> tuple[list[int], list[int]]:
        """The special ids before and after the text "a"."""
        text = self.pretrained("a", add_special_tokens=False).input_ids
        at = ids.index(text[0])
        return ids[:at], ids[at + len(text) :]
