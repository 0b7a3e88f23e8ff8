"""Writing a changed copy of a tokenizer, in each of the three layouts, so that plain transformers loads it."""

import base64
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

lazy from transformers import AutoTokenizer

from bt_hf.files import read_json, write_json
from bt_hf.models import spm
from bt_hf.models.merges import Merge
from bt_hf.models.model import CONFIG_PATTERNS, TOKENIZER_PATTERNS, Model, matching
from bt_hf.models.tokenizer import WORD_START
from bt_hf.models.transformers_tokenizer import TransformersTokenizer

_MERGE_BONUS = 1.0  # what a merged piece scores above its parts in a unigram model, so that it takes their place
_NEVER_CHOSEN = -1e4  # a unigram score
_ASCII_SPACES = {"type": "Split", "pattern": {"Regex": r"[ \t\n\r]+"}, "behavior": "Removed", "invert": False}


@dataclass(frozen=True)
class SideChanges:
    characters: Sequence[str] = ()  # each becomes a piece, and is no longer normalised
    merges: Sequence[Merge] = ()  # each pair of pieces becomes one more piece
    replacement: spm.ModelProto | None = None  # for Marian: the side's new SentencePiece model


@dataclass(frozen=True)
class Changes:
    source: SideChanges = SideChanges()
    target: SideChanges = SideChanges()
    codes: Sequence[str] = ()  # of languages
    reserved: Sequence[str] = ()  # these are numbered last
    settings: Mapping[str, Any] = field(default_factory=dict)  # for tokenizer_config.json
    config: Mapping[str, Any] = field(default_factory=dict)  # for config.json

    @property
    def both_sides(self) -> SideChanges:
        characters = sorted({*self.source.characters, *self.target.characters})
        return SideChanges(characters, list(dict.fromkeys([*self.source.merges, *self.target.merges])))


def write_changed(model: Model, changes: Changes, folder: Path) -> None:
    """Write the tokenizer and the config, but no weights. The config keeps its old sizes."""
    folder.mkdir()
    for file in matching(model.folder, *CONFIG_PATTERNS):
        shutil.copyfile(file, folder / file.name)
    _update(folder / "config.json", changes.config)
    if isinstance(model.tokenizer, TransformersTokenizer):
        _write_transformers(model.tokenizer, changes, folder)
    else:
        _write_marian(model, changes, folder)
    # The clean-up would take the space out of "Quoi ?".
    _update(folder / "tokenizer_config.json", {**changes.settings, "clean_up_tokenization_spaces": False})


def new_ids(old: Mapping[str, int], new: Mapping[str, int]) -> dict[int, int]:
    return {id_: new[piece] for piece, id_ in old.items() if piece in new}


def renumbered_settings(config: Mapping[str, Any], ids: Mapping[int, int]) -> dict[str, int]:
    return {key: ids.get(id_, id_) for key, id_ in config.items() if key.endswith("_token_id") and isinstance(id_, int)}


def _write_marian(model: Model, changes: Changes, folder: Path) -> None:
    for file in matching(model.folder, *TOKENIZER_PATTERNS):
        shutil.copyfile(file, folder / file.name)
    old, old_targets = model.tokenizer.source_pieces, model.tokenizer.target_pieces
    source_before, source = _edit_spm(folder / "source.spm", changes.source, old)
    target_before, target = _edit_spm(folder / "target.spm", changes.target, old_targets)
    controls = [*changes.codes, *changes.reserved]
    if old_targets is not old:
        write_json(folder / "vocab.json", _appended(old, [*_added(changes.source, source), *controls]))
        write_json(folder / "target_vocab.json", _appended(old_targets, _added(changes.target, target)))
        return

    # The pieces of a replaced language go. <pad> stays last: converters for other engines drop the last row.
    dropped = {*source_before, *target_before, "<pad>"} - {*source, *target}
    kept = [piece for piece in sorted(old, key=old.__getitem__) if piece not in dropped]
    pieces = [*kept, *_added(changes.source, source), *_added(changes.target, target), *controls, "<pad>"]
    vocabulary = _appended({}, pieces)
    write_json(folder / "vocab.json", vocabulary)
    ids = new_ids(old, vocabulary)
    _update(folder / "config.json", renumbered_settings(model.config, ids))
    _renumber_added_tokens(folder, ids)


def _write_transformers(tokenizer: TransformersTokenizer, changes: Changes, folder: Path) -> None:
    tokenizer.pretrained.save_pretrained(folder)
    if (both := changes.both_sides) != SideChanges([], []):
        if tokenizer.pretrained.is_fast:
            _edit_tokenizer_json(folder, both)
        else:
            _edit_m2m100(folder, both, tokenizer.source_pieces)
    changed = AutoTokenizer.from_pretrained(folder)
    # M2M-100's tokenizer numbers its languages but may not list them, and then new tokens would take their ids.
    changed.add_tokens(list(getattr(changed, "lang_token_to_id", ())), special_tokens=True)
    if changes.codes:
        changed.add_special_tokens({"extra_special_tokens": list(changes.codes)}, replace_extra_special_tokens=False)
    changed.add_tokens(list(changes.reserved), special_tokens=True)
    changed.save_pretrained(folder)


def _edit_m2m100(folder: Path, changes: SideChanges, all_pieces: Mapping[str, int]) -> None:
    """The languages are numbered from the end of vocab.json, so they move up."""
    old = read_json(folder / "vocab.json")
    _, pieces = _edit_spm(folder / "sentencepiece.bpe.model", changes, old)
    vocabulary = _appended(old, _added(changes, pieces))
    write_json(folder / "vocab.json", vocabulary)
    shift = len(vocabulary) - len(old)
    _renumber_added_tokens(folder, {id_: id_ + shift for id_ in all_pieces.values() if id_ >= len(old)})


def _edit_tokenizer_json(folder: Path, changes: SideChanges) -> None:
    """New pieces go in the model itself. An added token would put a space after itself in the middle of a word."""
    backend = read_json(folder / "tokenizer.json")
    model = backend["model"]
    # The added tokens go in first, which keeps their ids.
    added = [token["content"] for token in sorted(backend["added_tokens"], key=lambda token: token["id"])]
    if model["type"] == "BPE":
        model["vocab"] = _appended(model["vocab"], [*added, *changes.characters, *map("".join, changes.merges)])
        model["merges"] += map(list, changes.merges)
    else:
        scores = dict(model["vocab"])
        new = dict.fromkeys(added, _NEVER_CHOSEN) | _unigram_scores(changes, scores)
        model["vocab"] += [[piece, score] for piece, score in new.items() if piece not in scores]

    for step in _steps(backend["normalizer"], "normalizers"):
        if step["type"] == "Precompiled":
            charsmap = spm.charsmap_keeping(base64.b64decode(step["precompiled_charsmap"]), changes.characters)
            step["precompiled_charsmap"] = base64.b64encode(charsmap).decode()
    for step in _steps(backend["pre_tokenizer"], "pretokenizers"):
        if step["type"] == "WhitespaceSplit" and any(map(str.isspace, changes.characters)):
            step.update(_ASCII_SPACES)
            # T5's class ignores the file's pre-tokenizer, and would split at no-break spaces again.
            plain = {"tokenizer_class": "PreTrainedTokenizerFast", "model_input_names": ["input_ids", "attention_mask"]}
            _update(folder / "tokenizer_config.json", plain)
    write_json(folder / "tokenizer.json", backend)


def _edit_spm(file: Path, changes: SideChanges, vocabulary: Mapping[str, int]) -> tuple[list[str], list[str]]:
    """Return the model's pieces before and after."""
    model = spm.ModelProto.FromString(file.read_bytes())
    before = spm.text_pieces(model)
    if changes.replacement:
        model = changes.replacement
    elif changes.characters or changes.merges:
        spm.disable_pieces_outside(model, vocabulary)
        if model.trainer_spec.model_type == model.trainer_spec.BPE:  # its scores are the order of its merges
            last, new = spm.lowest_score(model), [*map("".join, changes.merges), *changes.characters]
            spm.add_pieces(model, {piece: last - rank for rank, piece in enumerate(new, 1)})
        else:
            spm.add_pieces(model, _unigram_scores(changes, {entry.piece: entry.score for entry in model.pieces}))
        spec = model.normalizer_spec
        spec.precompiled_charsmap = spm.charsmap_keeping(spec.precompiled_charsmap, changes.characters)
    else:
        return before, before
    file.write_bytes(model.SerializeToString())
    return before, spm.text_pieces(model)


def _unigram_scores(changes: SideChanges, old: Mapping[str, float]) -> dict[str, float]:
    lowest = min(score for score in old.values() if score > _NEVER_CHOSEN)
    scores = {**dict.fromkeys([WORD_START, *changes.characters], lowest), **old}
    for left, right in changes.merges:
        scores.setdefault(left + right, scores.get(left, lowest) + scores.get(right, lowest) + _MERGE_BONUS)
    return {piece: scores[piece] for piece in [*changes.characters, *map("".join, changes.merges)]}


def _added(changes: SideChanges, spm_pieces: list[str]) -> list[str]:
    return spm_pieces if changes.replacement else [*changes.characters, *map("".join, changes.merges)]


def _appended(vocabulary: Mapping[str, int], pieces: Iterable[str]) -> dict[str, int]:
    new = [piece for piece in dict.fromkeys(pieces) if piece not in vocabulary]
    return {**vocabulary, **{piece: id_ for id_, piece in enumerate(new, max(vocabulary.values(), default=-1) + 1)}}


def _steps(component: dict[str, Any] | None, key: str) -> list[dict[str, Any]]:
    return component.get(key, [component]) if component else []


def _renumber_added_tokens(folder: Path, ids: Mapping[int, int]) -> None:
    """transformers takes an id from these files in preference to the vocabulary."""
    if (file := folder / "added_tokens.json").exists():
        write_json(file, {token: ids.get(id_, id_) for token, id_ in read_json(file).items()})
    if (file := folder / "tokenizer_config.json").exists() and (added := read_json(file).get("added_tokens_decoder")):
        _update(file, {"added_tokens_decoder": {str(ids.get(int(id_), id_)): token for id_, token in added.items()}})


def _update(file: Path, values: Mapping[str, Any]) -> None:
    write_json(file, {**(read_json(file) if file.exists() else {}), **values})
