"""Users' text through any translator. Tags come off first, then a line is split, then its spans are masked."""

from collections.abc import Sequence
from itertools import islice, pairwise
from statistics import fmean

from bt_hf.corpus import join_sentences, split_sentences
from bt_hf.decoding.alignment import Alignment
from bt_hf.decoding.decoder import BEAM, GREEDY, Search
from bt_hf.decoding.protection import translate_protected
from bt_hf.decoding.tags import TaggedLine
from bt_hf.decoding.translator import OnProgress, Translation, Translator, in_units
from bt_hf.progress import progress


def translate_lines(
    translator: Translator,
    lines: Sequence[str],
    search: Search = BEAM,
    seed: int = 0,
    on_progress: OnProgress | None = None,
) -> list[Translation]:
    """Line for line, but a sentence at a time, because models drop sentences from longer input."""
    tagged = {row: found for row, line in enumerate(lines) if "<" in line and (found := TaggedLine(line)).has_tags}
    by_line = [
        _bare_sentences(tagged[row], translator.source) if row in tagged else split_sentences(line, translator.source)
        for row, line in enumerate(lines)
    ]
    sentences = [sentence.strip() for line in by_line for sentence in line]
    report = in_units(on_progress, len(lines), len(sentences))
    translated = iter(translate_protected(translator, sentences, search, seed, report))
    parts = [list(islice(translated, len(line))) for line in by_line]
    translations = [joined(line, translator.target) for line in parts]

    pairs = {row: _spaced_pairs(by_line[row], parts[row], translator.target) for row in tagged}
    for row, text in _retagged(translator, tagged, pairs).items():
        is_copy = all(source == target for source, target in pairs[row])
        translations[row] = translations[row]._replace(text=lines[row] if is_copy else text)
    return translations


def translate_set(translator: Translator, lines: list[str], search: Search = BEAM) -> list[str]:
    with progress("Translating", len(lines), "lines") as bar:
        return [found.text for found in translate_lines(translator, lines, search, on_progress=bar.update)]


def joined(parts: list[Translation], language: str) -> Translation:
    if len(parts) == 1:
        return parts[0]
    scores = [part.score for part in parts if part.score is not None]
    fault = next((part.fault for part in parts if part.fault), None)
    return Translation(
        join_sentences([part.text for part in parts], language), fmean(scores) if scores else None, fault
    )


def _bare_sentences(line: TaggedLine, language: str) -> list[str]:
    """Each with the space that follows it, so that together they are the line without its tags."""
    text, starts = line.bare, []
    for at, end in pairwise([0, *line.breaks, len(text)]):
        for sentence in filter(None, map(str.strip, split_sentences(text[at:end], language))):
            starts.append(at := text.index(sentence, at))
            at += len(sentence)
    return [text[start:end] for start, end in pairwise([0, *starts[1:], len(text)])]


def _spaced_pairs(sentences: list[str], parts: list[Translation], language: str) -> list[tuple[str, str]]:
    """The sentences of a tagged line with their translations, which are spaced as the line is at its ends."""
    pairs = []
    for number, (sentence, part) in enumerate(zip(sentences, parts, strict=True), start=1):
        before, after = sentence.removesuffix(sentence.lstrip()), sentence.removeprefix(sentence.rstrip())
        # A sentence that ends at a paragraph's tag needs no space. One that ends with 。 may need one.
        if number < len(sentences) and (after or not sentence[-1].isascii()):
            after = join_sentences([".", "."], language).strip(".")
        pairs.append((sentence, before + part.text + after if sentence.strip() else sentence))
    return pairs


def _retagged(
    translator: Translator, tagged: dict[int, TaggedLine], pairs: dict[int, list[tuple[str, str]]]
) -> dict[int, str]:
    alignments = {row: Alignment(pairs[row]) for row in tagged}
    fragments = {fragment for row, line in tagged.items() for fragment in line.fragments(alignments[row])}
    texts = sorted({text for fragment in fragments for text in _readings(fragment)})
    translated = dict(zip(texts, translate_protected(translator, texts, GREEDY, seed=0), strict=True))
    hints = {fragment: [translated[text].text for text in _readings(fragment)] for fragment in fragments}
    return {
        row: line.retag("".join(text for _, text in pairs[row]), alignments[row], hints) for row, line in tagged.items()
    }


def _readings(fragment: str) -> list[str]:
    """A lone word with a capital may be a title or a verb: t5-small makes "Sparen" of "Save", but not of "save"."""
    return [fragment, fragment.lower()] if fragment.isalpha() and fragment.istitle() else [fragment]
