"""Catching files given in the wrong order, or in another language altogether."""

from collections import Counter
from collections.abc import Iterable, Sequence

from bt_hf.corpus.files import Row
from bt_hf.corpus.language_id import MIN_BYTES, can_identify, identifier
from bt_hf.errors import CorpusError
from bt_hf.recipe.languages import base, english_name
from bt_hf.recipe.sources import Source

_PASSAGES = 100
_PASSAGE_CHARACTERS = 60
_NEARLY_ALL = 0.9  # less than this is noise, which cleaning removes
_MIN_PASSAGES = 3  # to call one side foreign; two sides that are each other's language need only one
_WAY_OUT = "If the text is right, set `check_language: false` on this source."


def check_direction(sample: Sequence[Row], languages: Sequence[str], source: Source, name: str) -> None:
    if not source.check_language or not sample:
        return
    sides = [_passages(texts) for texts in zip(*sample, strict=True)]
    if len(languages) == 2 and _are_swapped(sides, languages):
        first, second = languages
        raise CorpusError(
            f"{name}: the languages are the wrong way round. The `{first}` side is {english_name(second)} "
            f"and the `{second}` side is {english_name(first)}. Swap the languages or the files' names, or "
            f"for a table set `columns: {{{first}: 2, {second}: 1}}`. {_WAY_OUT}"
        )
    for passages, language in zip(sides, languages, strict=True):
        if len(passages) < _MIN_PASSAGES or not can_identify(language):
            continue
        verdicts = (identifier().foreign_language(passage, language) for passage in passages)
        foreign = Counter(filter(None, verdicts))
        if foreign.total() >= _NEARLY_ALL * len(passages):
            likeliest = english_name(foreign.most_common()[0][0])
            raise CorpusError(
                f"{name}: the text given as `{language}` looks like {likeliest}, "
                f"not {english_name(language)}: {passages[0][:80]!r}. Check the path, and the order of the "
                f"languages or columns. {_WAY_OUT}"
            )


def _are_swapped(sides: list[list[str]], languages: Sequence[str]) -> bool:
    """A choice between just two languages, which works even for close relatives."""
    if not all(sides) or not all(map(can_identify, languages)):
        return False
    for passages, own, other in zip(sides, languages, reversed(languages), strict=True):
        scores = map(identifier().scores, passages)
        if sum(score[base(other)] > score[base(own)] for score in scores) < _NEARLY_ALL * len(passages):
            return False
    return True


def _passages(texts: Iterable[str]) -> list[str]:
    """Short lines are joined, so that a glossary can be judged too."""
    passages = [""]
    for text in dict.fromkeys(texts):
        if len(passages[-1]) >= _PASSAGE_CHARACTERS:
            passages.append("")
        passages[-1] = f"{passages[-1]} {text}".strip()
    passages = [passage for passage in passages if len(passage.encode()) >= MIN_BYTES]
    return passages[:: len(passages) // _PASSAGES + 1]
