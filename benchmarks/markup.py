"""Inline tags through t5-small, on Hanneman and Dinu's English-German legal text."""

import gzip
import re
from collections import Counter
from pathlib import Path
from xml.etree.ElementTree import ParseError, fromstring

import sacrebleu

from benchmarks.measuring import heading, row, shared

TAG = re.compile(r"<[^<>]+>")
INNERMOST = re.compile(r'<g id="(\d+)">([^<>]+)</g>')


def read(name: str) -> list[str]:
    return gzip.decompress(shared(f"data/markup/{name}.gz").read_bytes()).decode().removesuffix("\n").split("\n")


def bare(lines: list[str]) -> list[str]:
    return [TAG.sub("", line) for line in lines]


def is_whole(source: str, output: str) -> bool:
    try:
        fromstring("<line>" + "".join(TAG.findall(output)) + "</line>")
    except ParseError:
        return False
    return Counter(TAG.findall(source)) == Counter(TAG.findall(output))


def terms(references: list[str], outputs: list[str]) -> list[tuple[str, str]]:
    """Each tagged part of a reference that the output holds too, with what the same tag encloses in the output."""
    found = []
    for reference, output, text in zip(references, outputs, bare(outputs), strict=True):
        enclosed = dict(INNERMOST.findall(output))
        for id_, term in INNERMOST.findall(reference):
            term = term.strip().lower()
            if term and term in text.lower() and term != TAG.sub("", reference).strip().lower():
                found.append((term, enclosed.get(id_, "").strip().lower()))
    return found


def report(translator: object, part: slice = slice(None)) -> None:
    from bt_hf.decoding.lines import translate_set

    heading("Set", "Lines", "Whole, %", "BLEU", "BLEU of bare text", "Terms", "In their tag, %", "Exactly, %")
    for name in ("glossary", "eurlex"):
        sources, references = read(f"{name}.en")[part], read(f"{name}.de")[part]
        outputs, plain = translate_set(translator, sources), translate_set(translator, bare(sources))
        scores = [sacrebleu.corpus_bleu(bare(found), [bare(references)]).score for found in (outputs, plain)]
        pairs = terms(references, outputs)
        row(
            name,
            len(sources),
            100 * sum(map(is_whole, sources, outputs, strict=True)) / len(sources),
            *(f"{score:.2f}" for score in scores),
            str(len(pairs)),
            100 * sum(term in enclosed for term, enclosed in pairs) / len(pairs),
            100 * sum(term == enclosed for term, enclosed in pairs) / len(pairs),
        )


def main(folder: Path) -> None:
    from bt_hf.decoding.opening import open_translator
    from bt_hf.models import resolve_model
    from bt_hf.ranks import this_process

    model = resolve_model("google-t5/t5-small", "en", "de")
    with open_translator(model, this_process(), precision="int8") as translator:
        report(translator)
