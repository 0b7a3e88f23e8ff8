"""`bt-hf generate`."""

import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bt_hf.api.arguments import Input, checked_sources
from bt_hf.errors import RecipeError
from bt_hf.recipe import CleanSettings, GenerateSettings, Source, validate
from bt_hf.recipe.translators import GivenModel
lazy from bt_hf import corpus
lazy from bt_hf.api.deliverables import deliver_corpus
lazy from bt_hf.files import derived_seed
lazy from bt_hf.models import Model
lazy from bt_hf.pipeline.back_translation import synthesize
lazy from bt_hf.pipeline.corpora import Corpora
lazy from bt_hf.pipeline.folder import OutputFolder, claimed
lazy from bt_hf.pipeline.inputs import backward_model, check_sources, pinned_path
lazy from bt_hf.pipeline.origins import corpus_record
lazy from bt_hf.pipeline.results import Generated
lazy from bt_hf.ranks import join_ranks


def generate(
    text: Input,
    model: GivenModel | None,
    source: str,
    target: str,
    output: str | os.PathLike[str],
    *,
    server: str | None = None,
    prefix: str | None = None,
    seed: int = 1,
    clean: CleanSettings | None = None,
    **settings: Any,
) -> Generated:
    """Translate `source`-language text into a synthetic corpus for training `target` to `source`.

    `settings` are those under `generate` in a recipe, such as `method` and `max_sentences`.
    """
    sources = checked_sources(text, source, target)
    chosen = validate(GenerateSettings, settings, "generate")
    if chosen.select == "in-domain" and not chosen.like:
        raise RecipeError("`select: in-domain` needs `like`, a sample of the domain.")

    ranks = join_ranks(trains=False)
    with claimed(Path(output).absolute(), "generate", ranks) as folder:
        for spooled in folder.store.root.glob("stdin-*") if ranks.is_main else ():  # by an earlier launch
            spooled.unlink()
        sources = _readable(sources, source, folder)
        chosen = chosen.model_copy(update={"like": _readable(chosen.like, source, folder)})
        backward = None
        if chosen.chosen_search != "none":
            backward = backward_model(model, source, target, prefix, chosen, folder, server=server)
        with folder.launch():
            corpora = Corpora(folder.store, clean or CleanSettings(), chosen.shard_size)
            models = [backward] if isinstance(backward, Model) else []
            lines = corpora.monolingual(sources, source, models, chosen, None, seed)
            made = synthesize(corpora, lines, target, source, backward, chosen, derived_seed(seed, 1))
            results = Generated(
                version=version("bt-hf"),
                generate=chosen,
                seed=seed,
                corpora=[corpus_record(made, 1, backward)],
                cleaning=corpora.counts,
                timings=folder.store.timings,
            )
            ranks.on_main(lambda: deliver_corpus(results, made.pairs, backward, folder.path))
    return results


def _readable(sources: list[Source], language: str, folder: OutputFolder) -> list[Source]:
    """Checked sources that can be read twice: a pipe's text is kept in the folder, and Hub datasets are pinned."""

    def settle(source: Source) -> Source:
        source = folder.ranks.on_main(lambda: corpus.spool_stdin(source, folder.store.root))
        return source.model_copy(update={"path": pinned_path(source.path, folder)})

    settled = list(map(settle, sources))
    folder.ranks.on_main(lambda: check_sources(settled, [language], folder))
    return settled
