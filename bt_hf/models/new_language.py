"""Preparing a pretrained model to learn a language that it does not declare: a code, pieces and their embeddings."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa

from bt_hf.errors import ModelError
from bt_hf.models import spm
from bt_hf.models.alignment import translations
from bt_hf.models.directions import t5_task
from bt_hf.models.embeddings import Start, save_with_vocabulary
from bt_hf.models.marian import MarianTokenizer
from bt_hf.models.merges import learn_merges
from bt_hf.models.model import Model
from bt_hf.models.tokenizer import Tokenizer
from bt_hf.models.tokenizer_files import Changes, SideChanges, write_changed
from bt_hf.models.transformers_tokenizer import BORROWED_CODES, TransformersTokenizer
from bt_hf.models.vocabulary import character_start, missing_characters, without_marks
from bt_hf.recipe import languages

_PAIRS_FOR_MERGES, _PAIRS_FOR_ALIGNMENT = 200_000, 20_000
_ALIGNED_WEIGHT = 0.5


def save_with_languages(model: Model, bitext: pa.Table, seed: int, folder: Path) -> None:
    """Save a copy of the model that declares `model.lacks`, and is ready to be trained on the bitext."""
    sample = bitext.take(np.random.default_rng(seed).permutation(len(bitext))[:_PAIRS_FOR_MERGES])
    additions = missing_characters(model, *(_characters(bitext[side]) for side in (model.source, model.target)))
    changes, code_starts = _declaration(model)
    changes = replace(
        changes,
        source=SideChanges(additions.source),
        target=SideChanges(additions.target),
        settings={**changes.settings, **additions.settings(model.tokenizer)},
    )
    with TemporaryDirectory() as temporary:
        # Merges are learnt from text that is already free of <unk>.
        spelling = _changed(model, changes, Path(temporary, "characters")).tokenizer
        for language in model.lacks:
            side = "source" if language == model.source else "target"
            count = piece_count(bitext[language])
            if _has_a_side_to_itself(model, language):
                pieces = SideChanges(replacement=spm.train(bitext[language], count, seed))
            else:
                new, known = _encoded(model, spelling, sample, language)
                vocabulary = spelling.source_pieces if side == "source" else spelling.target_pieces
                pieces = replace(getattr(changes, side), merges=learn_merges(new, known, vocabulary, count))
            changes = replace(changes, **{side: pieces})
        taught = _changed(model, changes, Path(temporary, "pieces"))
        aligned = _aligned_pieces(model, taught.tokenizer, sample.slice(0, _PAIRS_FOR_ALIGNMENT))

        def start_of(piece: str, as_source: bool) -> Start:
            return code_starts.get(piece) or _piece_start(model.tokenizer, piece, as_source, aligned.get(piece, {}))

        save_with_vocabulary(model, taught, start_of, folder)


def piece_count(texts: pa.ChunkedArray) -> int:
    return 3000


def _characters(texts: pa.ChunkedArray) -> Counter[str]:
    return Counter(character for batch in texts.chunks for text in batch.to_pylist() for character in text)


def _changed(model: Model, changes: Changes, folder: Path) -> Model:
    write_changed(model, changes, folder)
    return model.trained_into(folder, model.name)


def _has_a_side_to_itself(model: Model, language: str) -> bool:
    """A Marian's side has its own SentencePiece model, which can be replaced, unless it serves several targets."""
    return isinstance(model.tokenizer, MarianTokenizer) and not (language == model.target and model.tokenizer.codes)


def _declaration(model: Model) -> tuple[Changes, dict[str, Start]]:
    """What makes the model declare the languages, and where each new code starts: at the one that stood in for it."""
    tokenizer = model.tokenizer
    settings: dict[str, Any] = {}
    config: dict[str, Any] = {}
    stand_ins: dict[str, int] = {}
    if isinstance(tokenizer, MarianTokenizer):
        sides = {"source_lang": model.source, "target_lang": model.target}
        settings = {key: language for key, language in sides.items() if language in model.lacks}
        if tokenizer.codes and model.target in model.lacks:
            stand_ins[tokenizer.prefix.strip()] = tokenizer.head[0] if tokenizer.head else tokenizer.unk
    elif not (isinstance(tokenizer, TransformersTokenizer) and tokenizer.can_grow):
        raise ModelError(f"{model.name} cannot learn a language. Only Marian, T5, NLLB, M2M-100 and mBART models can.")
    elif tokenizer.has_language_codes:
        codes = {model.source: tokenizer.pretrained.src_lang, model.target: tokenizer.pretrained.tgt_lang}
        if tokenizer.has_fixed_codes:
            settings[BORROWED_CODES] = tokenizer.borrowed_codes | {new: codes[new] for new in model.lacks}
        else:
            stand_ins = {_nllb_code(new): tokenizer.source_pieces[codes[new]] for new in model.lacks}
    else:
        task = {t5_task(model.source, model.target): {"prefix": tokenizer.prefix}}
        config["task_specific_params"] = (model.config.get("task_specific_params") or {}) | task
        if tokenizer.prefix.startswith("<2") and model.target in model.lacks:  # MADLAD
            stand_ins[tokenizer.prefix.strip()] = tokenizer.unk
    starts = {code: Start({id_: 1.0}) for code, id_ in stand_ins.items()}
    return Changes(codes=list(starts), settings=settings, config=config), starts


def _nllb_code(language: str) -> str:
    return f"{languages.three_letters(language)}_{languages.script(language) or 'Zzzz'}"


def _encoded(
    model: Model, tokenizer: Tokenizer, bitext: pa.Table, language: str
) -> tuple[list[list[int]], list[list[int]]]:
    """The ids of the language's side, and those of the other side if the model knows that one already."""
    encoders = {model.source: tokenizer.encode_sources, model.target: tokenizer.encode_targets}
    (other,) = encoders.keys() - {language}
    # With separate vocabularies, the other side's ids say nothing about this side's pieces.
    comparable = other not in model.lacks and tokenizer.source_pieces is tokenizer.target_pieces
    own = encoders[language](bitext[language].to_pylist())
    return own, encoders[other](bitext[other].to_pylist()) if comparable else []


def _aligned_pieces(model: Model, taught: Tokenizer, bitext: pa.Table) -> dict[str, dict[int, float]]:
    """For each piece of the new language, the old ids of the known language's pieces that translate it."""
    new, known = _encoded(model, taught, bitext, model.lacks[0])
    if not known:
        return {}
    spelling, old = {id_: piece for piece, id_ in taught.source_pieces.items()}, model.tokenizer.source_pieces
    return {
        spelling[ours]: {old[spelling[id_]]: share for id_, share in shares.items() if spelling[id_] in old}
        for ours, shares in translations(new, known).items()
    }


def _piece_start(tokenizer: Tokenizer, piece: str, as_source: bool, aligned: dict[int, float]) -> Start:
    """The mean of the old pieces that spell it, mixed with the pieces that translate it."""
    spelling = _old_pieces(piece, tokenizer.source_pieces if as_source else tokenizer.target_pieces)
    if not spelling:
        start = character_start(tokenizer, piece[-1], as_source)
        return Start({id_: share * _ALIGNED_WEIGHT for id_, share in aligned.items()} or start.weights, start.noise)
    weights: Counter[int] = Counter()
    weights.update({id_: share * _ALIGNED_WEIGHT for id_, share in aligned.items()})
    each = (1 - weights.total()) / len(spelling)
    for id_ in spelling:
        weights.update({id_: each})
    return Start(weights)


def _old_pieces(piece: str, vocabulary: dict[str, int]) -> list[int]:
    """The longest old pieces, from left to right. An unknown letter counts as its bare form, if that is known."""
    text = "".join(character if character in vocabulary else without_marks(character) for character in piece)
    ids, at = [], 0
    while at < len(text):
        end = next((end for end in range(len(text), at, -1) if text[at:end] in vocabulary), at + 1)
        if text[at:end] in vocabulary:
            ids.append(vocabulary[text[at:end]])
        at = end
    return ids
