"""`bt-hf clean`."""

import os
from pathlib import Path
from typing import BinaryIO

from bt_hf.api.arguments import Input, checked_sources
from bt_hf.errors import CorpusError
from bt_hf.recipe import CleanSettings
lazy from bt_hf import corpus
lazy from bt_hf.corpus import Counts


def clean(
    text: Input,
    source: str,
    target: str | None = None,
    *,
    output: BinaryIO,
    rejects: str | os.PathLike[str] | None = None,
    held_out: Input = (),
    settings: CleanSettings | None = None,
) -> Counts:
    """Write the rows that a run would keep to `output` as TSV, and the others to the new file `rejects`."""
    languages = [source, target] if target else [source]
    sources, sets = checked_sources(text, *languages), checked_sources(held_out, *languages)
    settings, rejects_file = settings or CleanSettings(), Path(rejects) if rejects else None
    if rejects_file and rejects_file.is_file():
        raise CorpusError(f"{rejects_file} exists. Give the dropped rows a new file, or delete that one.")

    corpus.check(sources, languages)
    overlap = corpus.HeldOut(corpus.read_whole([one], languages) for one in sets)
    counts = corpus.Counts()
    kept = corpus.clean(sources, languages, settings, counts, held_out=overlap, rejects=rejects_file)
    corpus.write_tsv(kept, languages, output)
    counts.require_most_kept(settings, ", ".join(one.path for one in sources), rejects_file)
    return counts
