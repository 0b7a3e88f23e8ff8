"""Users' text through any translator."""

from collections.abc import Sequence
from itertools import islice
from statistics import fmean

from bt_hf.corpus import join_sentences, split_sentences
from bt_hf.decoding.decoder import BEAM, Search
from bt_hf.decoding.translator import OnProgress, Translation, Translator
from bt_hf.progress import progress


def translate_lines(
    translator: Translator,
    lines: Sequence[str],
    search: Search = BEAM,
    seed: int = 0,
    on_progress: OnProgress | None = None,
) -> list[Translation]:
    """Line for line, but a sentence at a time, because models drop sentences from longer input."""
    by_line = [split_sentences(line, translator.source) if line.strip() else [] for line in lines]
    sentences = [sentence for line in by_line for sentence in line]
    report = in_units(on_progress, len(lines), len(sentences))
    translated = iter(translator.translate(sentences, search, seed, report))
    return [joined(list(islice(translated, len(line))), translator.target) for line in by_line]


def translate_set(translator: Translator, lines: list[str], search: Search = BEAM) -> list[str]:
    with progress("Translating", len(lines), "lines") as bar:
        return [found.text for found in translate_lines(translator, lines, search, on_progress=bar.update)]


def joined(parts: list[Translation], language: str) -> Translation:
    scores = [part.score for part in parts if part.score is not None]
    fault = next((part.fault for part in parts if part.fault), None)
    return Translation(
        join_sentences([part.text for part in parts], language), fmean(scores) if scores else None, fault
    )


def in_units(on_progress: OnProgress | None, units: int, parts: int) -> OnProgress | None:
    """Takes counts of parts, such as sentences, and passes on whole numbers of units, such as lines."""
    if not on_progress:
        return None
    done = 0

    def report(count: int) -> None:
        nonlocal done
        before, done = done, min(done + count, parts)
        on_progress(done * units // parts - before * units // parts)

    return report
