"""Making sure that what is stored under a file's hash is that very file."""

from collections.abc import Callable, Sequence
from pathlib import Path

from bt_hf import corpus
from bt_hf.corpus.formats import hub
from bt_hf.corpus.locating import locate
from bt_hf.errors import CorpusError
from bt_hf.ranks import Ranks
from bt_hf.recipe import Source


def local_files(sources: Sequence[Source], languages: Sequence[str]) -> list[Path]:
    local = [source for source in corpus.paired(sources, languages) if not hub.is_dataset(source)]
    return [file.path for source in local for part in locate(source, languages) for file in part]


def unchanged_files(
    sources: Sequence[Source], languages: Sequence[str], ranks: Ranks
) -> tuple[str, Callable[[], None]]:
    """The sources' fingerprint, and a check for the main rank to make once it has read them.

    It goes by times and not by content, since a file can be rewritten to the same content while it is half read.
    """

    def states() -> set[tuple[Path, int, int, int]]:
        found = ((file, file.stat()) for file in local_files(sources, languages))
        return {(file, state.st_size, state.st_mtime_ns, state.st_ctime_ns) for file, state in found}

    before, fingerprint = ranks.on_main(lambda: (states(), corpus.fingerprint(sources, languages)))

    def require_unchanged() -> None:
        if changed := before ^ states():
            raise CorpusError(
                f"{min(changed)[0]} changed while it was being read. Wait until it is written, then run again."
            )

    return fingerprint, require_unchanged
