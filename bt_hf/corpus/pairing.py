"""Parallel files that are named one by one, as in `[english.txt, german.txt]`."""

from collections.abc import Sequence
from pathlib import Path

from bt_hf.corpus.files import File, OneLanguageError
from bt_hf.corpus.formats import read_part
from bt_hf.corpus.naming import named_language
from bt_hf.errors import CorpusError
from bt_hf.recipe.sources import ParallelFiles, Source


def paired(sources: Sequence[Source], languages: Sequence[str]) -> list[Source]:
    """The sources, with every two neighbours that hold one language each made into one."""
    if len(languages) != 2 or len(sources) < 2:
        return list(sources)
    found: list[Source] = []
    is_waiting = False  # whether the last source found lacks its translation
    for source in sources:
        is_half = _holds_one_language(source, languages, is_waiting)
        found.append(_join(found.pop(), source, languages) if is_half and is_waiting else source)
        is_waiting = is_half and not is_waiting
    return found


def _holds_one_language(source: Source, languages: Sequence[str], follows_half: bool) -> bool:
    file = File(Path(source.path).expanduser(), source)
    if isinstance(source, ParallelFiles) or file.is_pipe or not file.holds_lines:
        return False
    try:
        next(read_part((file,), languages), None)
    except OneLanguageError:
        return True
    except CorpusError:  # it is raised again when the source is read, unless the half before it fails first
        if follows_half:
            raise
    return False


def _join(first: Source, second: Source, languages: Sequence[str]) -> ParallelFiles:
    """In the order of the languages, which is the order given unless the files' names say otherwise."""
    weight = first.weight if first.weight != 1 else second.weight
    names = [named_language(Path(source.path), languages) for source in (first, second)]
    if [name and name.language for name in names] == [languages[1], languages[0]]:
        first, second = second, first
    return ParallelFiles(**dict(first) | {"weight": weight}, second=second)
