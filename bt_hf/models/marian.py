"""Marian's tokenizer, straight from SentencePiece: the ids of transformers' own, without its time or its traps."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor

from bt_hf.errors import ModelError
from bt_hf.files import read_json
from bt_hf.models.directions import Request, listed, marian_code, require_declared_languages, script_suffix, stand_in
from bt_hf.models.tokenizer import FILLER, RARE_CHARACTERS, TAG, WORD_START, Tokenizer, on_one_line
from bt_hf.recipe import languages

_CONTROL = re.compile(f"</s>|<pad>|{TAG}|{FILLER}|>>.+<<")


class MarianTokenizer(Tokenizer):
    def __init__(self, folder: Path, config: dict[str, Any], request: Request):
        settings_file = folder / "tokenizer_config.json"
        settings = read_json(settings_file) if settings_file.exists() else {}
        added = {token["content"]: int(id_) for id_, token in settings.get("added_tokens_decoder", {}).items()}
        self.source_pieces = added | read_json(folder / "vocab.json")  # `add_tokens` leaves vocab.json as it is
        self.target_pieces = (
            read_json(folder / "target_vocab.json") if settings.get("separate_vocabs") else self.source_pieces
        )
        self.rare_characters = frozenset(settings.get(RARE_CHARACTERS, ()))
        self._source = _Side(folder / "source.spm", self.source_pieces)
        self._target = _Side(folder / "target.spm", self.target_pieces)

        self.codes = [piece for piece in self.source_pieces if piece.startswith(">>") and piece.endswith("<<")]
        self._choose_code(request, settings.get("source_lang"), settings.get("target_lang"))
        self.tail = [self.source_pieces["</s>"]]
        self.start = [config["decoder_start_token_id"]]
        self.eos, self.unk = self.target_pieces["</s>"], self.target_pieces["<unk>"]
        self.pad = config["pad_token_id"]
        self.max_length = config["max_position_embeddings"]

    def _choose_code(self, request: Request, source: str | None, target: str | None) -> None:
        """`source` and `target` are what the model declares. With several codes, it declares its targets by them."""
        names, prefix = [code[2:-2] for code in self.codes], request.prefix
        self.lacks = request.lacks(listed(source), names if len(names) > 1 else listed(target))
        if prefix is None:
            wanted_source = None if request.source in self.lacks else request.source
            wanted_target = None if request.target in self.lacks or len(names) > 1 else request.target
            require_declared_languages((source, target), (wanted_source, wanted_target))
        needs_code = bool(names) and request.target in self.lacks
        if prefix is None and needs_code:
            prefix = f">>{stand_in(names, request.target)}<<"
        code = marian_code(self.codes, request.target) if prefix is None else prefix.strip()
        if code not in ("", *self.codes):
            raise ModelError(f"it has no language code `{code}`. Its codes: {' '.join(self.codes) or 'none'}.")
        self.head = [self.source_pieces[code]] if code else []
        # A new target's prefix is the code that the model will get, though another one stands in until then.
        if needs_code:
            code = f">>{languages.three_letters(request.target)}{script_suffix(request.target)}<<"
        self.prefix = f"{code} ".lstrip()

    def encode_sources(self, texts: list[str]) -> list[list[int]]:
        return self._source.encode(texts)

    def encode_targets(self, texts: list[str]) -> list[list[int]]:
        return self._target.encode(texts)

    def decode(self, targets: list[list[int]]) -> list[str]:
        spelling = self._spelling
        pieces = [[spelling[id_] for id_ in ids if id_ in spelling] for ids in targets]
        texts = self._target.model.decode(pieces) if any(pieces) else [""] * len(pieces)
        # A piece that only the source side knows comes through with its word mark.
        return [on_one_line(text.replace(WORD_START, " ")) for text in texts]

    def target_subwords(self, text: str) -> list[str]:
        return self._target.model.encode_as_pieces(text)

    @property
    def common_source_pieces(self) -> list[str]:
        return [piece for piece in self._source.text_pieces if piece in self.source_pieces]

    @property
    def useful_targets(self) -> list[int]:
        # A lone character stays, because SentencePiece passes unknown ones through.
        source_only = set(self._source.pieces) - set(self._target.pieces)
        return sorted(i for piece, i in self.target_pieces.items() if piece not in source_only or len(piece) == 1)

    def _round_trip(self, text: str, as_source: bool) -> str | None:
        return (self._source if as_source else self._target).round_trip(text)

    @cached_property
    def _spelling(self) -> dict[int, str]:
        silent = {self.eos, self.unk, *self.banned}
        return {id_: piece for piece, id_ in self.target_pieces.items() if id_ not in silent}


class _Side:
    """A SentencePiece model, and the vocabulary that numbers its pieces."""

    def __init__(self, file: Path, vocabulary: dict[str, int]) -> None:
        self.model = SentencePieceProcessor(model_proto=file.read_bytes())
        self._vocabulary = vocabulary

    @cached_property
    def pieces(self) -> list[str]:
        return self.model.id_to_piece(list(range(self.model.get_piece_size())))

    @property
    def text_pieces(self) -> list[str]:
        special = self.model.is_control, self.model.is_unknown, self.model.is_byte, self.model.is_unused
        ordinary = (piece for id_, piece in enumerate(self.pieces) if not any(is_kind(id_) for is_kind in special))
        return [piece for piece in ordinary if not _CONTROL.fullmatch(piece)]

    @cached_property
    def _ids(self) -> list[int]:
        return [self._vocabulary.get(piece, self._vocabulary["<unk>"]) for piece in self.pieces]

    def encode(self, texts: list[str]) -> list[list[int]]:
        renumber, unknown = self._ids.__getitem__, self.model.unk_id()
        return [
            self._encode_by_spelling(text) if unknown in ids else list(map(renumber, ids))
            for text, ids in zip(texts, self.model.encode(texts) if texts else [], strict=True)
        ]

    def round_trip(self, text: str) -> str | None:
        ids = self.model.encode(text)
        if any(self._ids[id_] == self._vocabulary["<unk>"] for id_ in ids):
            return None
        return self.model.decode(ids) if ids else ""

    def _encode_by_spelling(self, text: str) -> list[int]:
        """The vocabulary may know characters that this side's SentencePiece model does not."""
        unk = self._vocabulary["<unk>"]
        pieces = self.model.encode_as_pieces(text)
        return [unk if _CONTROL.fullmatch(piece) else self._vocabulary.get(piece, unk) for piece in pieces]
