"""Preparing a pretrained model to learn a language that it does not declare: a code, pieces and their embeddings."""

from collections import Counter
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa

from bt_hf.models import spm
from bt_hf.models.directions import t5_task
from bt_hf.models.embeddings import Start, save_with_vocabulary
from bt_hf.models.marian import MarianTokenizer
from bt_hf.models.merges import Merge, is_letter, learn_merges
from bt_hf.models.model import Model
from bt_hf.models.piece_starts import aligned_pieces, piece_start
from bt_hf.models.tokenizer import Tokenizer
from bt_hf.models.tokenizer_files import Changes, SideChanges, write_changed
from bt_hf.models.transformers_tokenizer import BORROWED_CODES, TransformersTokenizer
from bt_hf.models.vocabulary import missing_characters
from bt_hf.recipe import languages

_PAIRS_SAMPLED = 200_000


def save_with_languages(model: Model, bitext: pa.Table, seed: int, folder: Path) -> None:
    """Save a copy of the model that declares `model.lacks`, and is ready to be trained on the bitext."""
    declaration, code_starts = _declaration(model)
    characters = {language: _characters(bitext[language]) for language in (model.source, model.target)}
    additions = missing_characters(model, *characters.values())
    if model.source in model.lacks:
        # Its letters are learnt within its words, which are to be translated however rare a letter is.
        letters = set(filter(is_letter, characters[model.source]))
        additions = replace(additions, rare=tuple(c for c in additions.rare if c not in letters))
    settings = {**declaration.settings, **additions.settings(model.tokenizer)}
    sides = {model.source: SideChanges(additions.source), model.target: SideChanges(additions.target)}
    sample = bitext.take(np.random.default_rng(seed).permutation(len(bitext))[:_PAIRS_SAMPLED])

    def changed(files: Path) -> Model:
        changes = replace(declaration, source=sides[model.source], target=sides[model.target], settings=settings)
        write_changed(model, changes, files)
        return model.trained_into(files, model.name)

    with TemporaryDirectory() as temporary:
        # Merges are learnt from text that is already free of <unk>.
        with_characters = changed(Path(temporary, "characters")).tokenizer
        for language in model.lacks:
            count = _piece_count(characters[language].total())
            if _has_a_side_to_itself(model, language):
                sides[language] = SideChanges(replacement=spm.train(bitext[language], count, seed))
            else:
                merges = _merges(model, with_characters, sample, language, count)
                sides[language] = replace(sides[language], merges=merges)
        taught = changed(Path(temporary, "pieces"))
        aligned = aligned_pieces(model, taught.tokenizer, sample)

        def start_of(piece: str, as_source: bool) -> Start:
            return code_starts.get(piece) or piece_start(model.tokenizer, piece, as_source, aligned.get(piece, {}))

        save_with_vocabulary(model, taught, start_of, folder)


def _piece_count(characters: int) -> int:
    """About 3,000 for 2,000 short sentences, 14,000 for 10 MB of text, and at most as many as OPUS-MT has."""
    return min(round(65 * characters ** (1 / 3)), 32_000)


def _characters(texts: pa.ChunkedArray) -> Counter[str]:
    return Counter(chain.from_iterable(text for chunk in texts.chunks for text in chunk.to_pylist()))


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
    elif isinstance(tokenizer, TransformersTokenizer) and tokenizer.has_language_codes:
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
    return f"{languages.three_letters(language)}_{languages.script(language) or 'XX'}"


def _merges(model: Model, tokenizer: Tokenizer, pairs: pa.Table, language: str, count: int) -> list[Merge]:
    encoders = {model.source: tokenizer.encode_sources, model.target: tokenizer.encode_targets}
    # A Marian cuts each side with its own model, so the new pieces cannot disturb the other language.
    others = [] if isinstance(tokenizer, MarianTokenizer) else encoders.keys() - model.lacks
    known = [ids for other in others for ids in encoders[other](pairs[other].to_pylist())]
    return learn_merges(encoders[language](pairs[language].to_pylist()), known, tokenizer.target_pieces, count)
