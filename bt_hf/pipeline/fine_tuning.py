"""The stages of one training: extend the vocabulary, tokenize, plan, train, and blend with the start."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bt_hf.corpus.shards import Text
from bt_hf.corpus.spelling import characters_in_words
from bt_hf.errors import CorpusError
from bt_hf.evaluation.scores import METRIC_NAMES, DevScore
from bt_hf.files import remove
from bt_hf.models import Model
from bt_hf.models.vocabulary import Additions, missing_characters, save_extended
from bt_hf.pipeline.corpora import counts_in_words
from bt_hf.pipeline.evaluator import Check, Evaluator
from bt_hf.pipeline.layout import LOGS, WORK
from bt_hf.pipeline.results import TrainingRecord
from bt_hf.pipeline.store import Step, Store
from bt_hf.training.blending import UNCHECKED_WEIGHT, choose_weight
from bt_hf.training.encoding import PairEncoder, character_counts, dropped_in
from bt_hf.training.examples import Corpus, Examples
from bt_hf.training.mixing import Sizes
from bt_hf.training.plan import Plan
lazy from bt_hf.models.network import save_network
lazy from bt_hf.training.fitting import Folders, train
lazy from bt_hf.training.weights import blended

log = logging.getLogger(__name__)

_MODEL, _CONVERTED = "model", "converted"


@dataclass(frozen=True)
class Trained:
    model: Model
    record: TrainingRecord
    plan: Plan


def fine_tune(
    evaluator: Evaluator, system: str, start: Model, mix: Sequence[Corpus], plan_for: Callable[[Sizes], Plan], seed: int
) -> Trained:
    store, label = evaluator.store, f"{system}, {start.source} to {start.target}"
    additions, extended = extended_for(store, label, start, mix)
    tokenized = [_tokenized(store, start, additions, extended, corpus, seed) for corpus in mix]
    dropped = _dropped(mix, tokenized, extended)
    examples = Examples(mix, tokenized)
    plan = plan_for(examples.sizes)
    check = evaluator.checker() if evaluator.dev_sets else None

    def build(folder: Path) -> dict[str, Any]:
        evaluate = partial(check, folder / WORK / _CONVERTED) if check else None
        logs = store.root.parent / LOGS / f"{start.source}-{start.target}-{system.replace(' ', '-')}-{folder.name[-8:]}"
        return train(
            extended, examples, plan, seed, evaluate, Folders(folder / WORK, folder / _MODEL, logs), store.ranks
        )

    corpora = [[text.digest, corpus.origin, corpus.weight] for corpus, text in zip(mix, tokenized, strict=True)]
    settings = asdict(plan) | {"gain_given_up": None}  # which only the blend reads
    inputs = [extended.identity, corpora, settings, seed, evaluator.check_key]
    stage = store.long_stage(Step("train", f"Training {label}", inputs), build)
    model, weight = extended.trained_into(stage.folder / _MODEL, system), 1.0
    if plan.gain_given_up is not None:
        model, weight = _blended(evaluator, check, label, extended, model, plan.gain_given_up)

    recorded = {name: value for name, value in asdict(plan).items() if name in TrainingRecord.model_fields}
    record = TrainingRecord(
        **recorded | stage.result,
        planned_steps=plan.steps,
        new_characters=additions.characters,
        dropped=dropped,
        blend=weight,
    )
    return Trained(model, record, plan)


def extended_for(store: Store, label: str, start: Model, mix: Sequence[Corpus]) -> tuple[Additions, Model]:
    """The start with the characters that the user's text needs, and the tag or filler."""
    texts = [corpus.pairs for corpus in mix if corpus.origin != "replay"]

    def count(_: Path) -> dict[str, Any]:
        return {"counts": [character_counts(texts, language) for language in (start.source, start.target)]}

    inputs = [[text.digest for text in texts], start.source]
    counted = store.stage(Step("characters", f"Counting characters for {label}", inputs), count)
    additions = missing_characters(start, *map(Counter, counted.result["counts"]))
    wanted = dict.fromkeys(token for corpus in mix for token in corpus.reserved_tokens)
    tokens = [token for token in wanted if token not in start.tokenizer.source_pieces]
    if not additions and not tokens:
        return additions, start

    def extend(folder: Path) -> dict[str, Any]:
        if characters := additions.characters:
            log.info("  adding %d characters: %s", len(characters), characters_in_words(characters))
        save_extended(start, additions, tokens, folder / _MODEL)
        return {}

    step = Step("extend", f"Extending the vocabulary for {label}", [start.identity, additions.key, tokens])
    return additions, start.trained_into(store.stage(step, extend).folder / _MODEL, start.name)


def _tokenized(store: Store, start: Model, additions: Additions, extended: Model, corpus: Corpus, seed: int) -> Text:
    """The key leaves out the reserved tokens that the corpus does not use, so a study tokenizes its bitext once."""
    encoder = PairEncoder(extended, corpus.origin == "empty", corpus.tag, seed if corpus.noise else None)
    tokenizer = extended.tokenizer
    reserved = {token: tokenizer.source_pieces[token] for token in corpus.reserved_tokens}
    frame = [tokenizer.head, tokenizer.tail]
    inputs = [start.tokenizer_identity, additions.key, frame, reserved, encoder.empty_sources, encoder.noise_seed]
    step = Step("tokenize", f"Tokenizing {corpus.origin} pairs, {start.source} to {start.target}", inputs)
    return store.map(step, corpus.pairs, encoder, in_workers=True)


def _dropped(mix: Sequence[Corpus], tokenized: Sequence[Text], model: Model) -> dict[str, int]:
    total: Counter[str] = Counter()
    for corpus, text in zip(mix, tokenized, strict=True):
        if corpus.origin != "replay" and (dropped := dropped_in(text)):
            counts = counts_in_words(len(text), len(corpus.pairs), dropped)
            if not len(text):
                raise CorpusError(f"None of a corpus's {corpus.origin} pairs fits {model.name}: kept {counts}.")
            log.info("  of the %s pairs, tokenizing kept %s", corpus.origin, counts)
            total += dropped
    return dict(total)


def _blended(
    evaluator: Evaluator, check: Check | None, label: str, start: Model, trained: Model, given_up: float
) -> tuple[Model, float]:
    """The trained weights, moved back towards the start's as far as dev allows."""
    ranks = evaluator.store.ranks

    def save(weight: float, folder: Path) -> Model:
        ranks.on_main(lambda: remove(folder))
        ranks.on_main(lambda: save_network(blended(start, trained, weight), trained, folder))
        return trained.with_weights(folder)

    def weight_by_dev(check: Check, work: Path) -> float:
        def score_at(weight: float) -> DevScore:
            score = check(work / _CONVERTED, save(weight, work / _MODEL))
            log.info("  weight %.2f: dev %s %.1f", weight, METRIC_NAMES[score.metric], score.value)
            return score

        return choose_weight(score_at, check(work / _CONVERTED, start), given_up)

    def build(folder: Path) -> dict[str, Any]:
        weight = weight_by_dev(check, folder / WORK) if check else UNCHECKED_WEIGHT
        if weight < 1:
            save(weight, folder / _MODEL)
        return {"weight": weight}

    inputs = [start.identity, trained.identity, given_up, evaluator.check_key]
    stage = evaluator.store.long_stage(Step("blend", f"Blending {label} with its start", inputs), build)
    weight = stage.result["weight"]
    return trained.trained_into(stage.folder / _MODEL, trained.name) if weight < 1 else trained, weight
