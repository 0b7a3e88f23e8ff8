"""Where a model or a synthetic corpus came from, as the results record it."""

from bt_hf import corpus
from bt_hf.decoding.prompting import PromptedModel
from bt_hf.decoding.resolving import AnyModel
from bt_hf.models.causal import CausalModel
from bt_hf.pipeline.back_translation import Synthetic
from bt_hf.pipeline.results import START, CorpusRecord, ModelRecord
from bt_hf.recipe import SCRATCH

_SAMPLES = 6


def model_record(model: AnyModel) -> ModelRecord:
    if isinstance(model, PromptedModel):
        folder = str(model.home.folder) if isinstance(model.home, CausalModel) else None
        return ModelRecord(
            name=model.name, folder=folder, prefix="", prompted=True, shows_examples=bool(model.examples)
        )
    name = SCRATCH if model.name == START else model.name
    return ModelRecord(name=name, folder=str(model.folder), prefix=model.tokenizer.prefix, digest=model.digest)


def corpus_record(made: Synthetic, number: int, backward: AnyModel | None, system: str = START) -> CorpusRecord:
    return CorpusRecord(
        config=f"{made.source}-{made.target}-round{number}",
        source=made.source,
        target=made.target,
        round=number,
        backward=model_record(backward) if backward else None,
        backward_system=system,
        search=made.search,
        engine=made.engine,
        counts=made.counts,
        digest=made.pairs.placed_digest,
        samples=corpus.spread(made.pairs.table.select([made.source, made.target]), _SAMPLES).to_pylist(),
    )
