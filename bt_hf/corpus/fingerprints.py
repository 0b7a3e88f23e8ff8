"""A key for a corpus that changes when its rows could, and not when it is moved or touched."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile

from xxhash import xxh3_128

from bt_hf.corpus.files import STDIN, File
from bt_hf.corpus.formats import hub
from bt_hf.corpus.locating import locate
from bt_hf.corpus.pairing import paired
from bt_hf.errors import CorpusError
from bt_hf.recipe.sources import Source

_CHUNK = 1 << 20
_NO_EFFECT_ON_ROWS = {"path", "weight", "format", "check_language", "second"}  # or else part of a file's digest


def fingerprint(sources: Sequence[Source], languages: Sequence[str]) -> str:
    """A Hub dataset counts by its name alone, so pin its revision first."""
    described = [
        [
            source.model_dump(exclude=_NO_EFFECT_ON_ROWS, exclude_defaults=True),
            source.path
            if hub.is_dataset(source)
            else [[_digest(file) for file in part] for part in locate(source, languages)],
        ]
        for source in paired(sources, languages)
    ]
    return xxh3_128(json.dumps([list(languages), described], sort_keys=True).encode()).hexdigest()


def _digest(file: File) -> str:
    if file.is_pipe:
        raise CorpusError(f"{file} can be read only once, and this needs it twice. Save it to a file first.")
    digest = xxh3_128(f"{file.format} {file.source.format == 'text'} {file.source.encoding}".encode())
    with file.open(decompress=False) as stream:
        while chunk := stream.read(_CHUNK):
            digest.update(chunk)
    return digest.hexdigest()


def spool_stdin(source: Source, folder: Path) -> Source:
    """Standard input, or another pipe, as a new file in `folder`. Any other source comes back as it is."""
    path = Path(source.path)
    if source.path != STDIN and not path.is_fifo():
        return source
    folder.mkdir(parents=True, exist_ok=True)
    with (
        NamedTemporaryFile(dir=folder, prefix="stdin-", suffix="".join(path.suffixes), delete=False) as copy,
        File(path, source).open(decompress=False) as stream,
    ):
        shutil.copyfileobj(stream, copy)
    return source.model_copy(update={"path": copy.name})
