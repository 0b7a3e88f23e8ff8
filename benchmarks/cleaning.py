"""Wall time and peak memory of `bt-hf clean`, and of OpusFilter with equivalent filters.

    BT_HF_SHARED=... python -m benchmarks.cleaning [--lines 1000000 10000000] [--pairs]
        [--opusfilter PROGRAM --opusfilter-lines 1000000]

OpusFilter is no dependency. Give it a virtual environment of its own, with a py3langid that it can load:
`pip install opusfilter 'py3langid<0.4'`.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import BT_HF, heading, measure, row, shared
from bt_hf.corpus import read_whole
from bt_hf.recipe import Source

CORPORA = ["news/newstest20??", "captions/bitext", "captions/rest"]
STRIDE = 7919


def build(prefix: Path, languages: list[str], lines: int) -> None:
    """Distinct lines of a natural length: the first half of one real sentence, and the second of another."""
    data = shared("data")
    table = read_whole([Source(path=str(data / corpus)) for corpus in CORPORA], ["en", "de"])
    rows = [[text.split() for text in pair.values()] for pair in table.select(languages).to_pylist()]
    rows = [pair for pair in rows if min(map(len, pair)) >= 6]
    heads = list({" ".join(pair[0][: len(pair[0]) // 2]): pair for pair in rows}.values())
    heads = list({" ".join(pair[0][len(pair[0]) // 2 :]): pair for pair in heads}.values())
    for side, language in enumerate(languages):
        starts = [" ".join(pair[side][: len(pair[side]) // 2]) for pair in heads]
        ends = [" ".join(pair[side][len(pair[side]) // 2 :]) for pair in heads]
        with Path(f"{prefix}.{language}").open("w", encoding="utf-8") as file:
            for line in range(lines):
                lap, start = divmod(line, len(heads))
                file.write(f"{starts[start]} {ends[(start * STRIDE + lap) % len(ends)]}\n")


def report(tool: str, lines: int, command: list[str], stdout: Path, kept: Path) -> None:
    seconds, megabytes, _ = measure(*command, stdout=stdout)
    with kept.open("rb") as file:
        row(tool, lines, sum(1 for _ in file), seconds, lines / seconds, megabytes)


def run_ours(prefix: Path, languages: list[str], lines: int) -> None:
    options = [word for pair in zip(("--from", "--to"), languages, strict=False) for word in pair]
    command = [*BT_HF, "clean", str(prefix), *options]
    output = prefix.with_name("kept.tsv")
    report("bt-hf", lines, command, output, output)


def run_opusfilter(program: str, prefix: Path, languages: list[str], lines: int) -> None:
    """Duplicates, length, share of letters and py3langid; sentence splitting or the length ratio too."""
    filters = [
        {"LengthFilter": {"unit": "char", "min_length": 1, "max_length": 2000}},
        {"AlphabetRatioFilter": {"threshold": 0.4, "exclude_whitespace": True}},
        {"LangidFilter": {"languages": languages, "thresholds": [0] * len(languages)}},
    ]
    steps = [("remove_duplicates", {}), ("filter", {"filters": filters})]
    if len(languages) == 1:
        steps.insert(
            0, ("preprocess", {"preprocessors": [{"MonolingualSentenceSplitter": {"language": languages[0]}}]})
        )
    else:
        filters.insert(1, {"LengthRatioFilter": {"unit": "char", "threshold": 3}})
    inputs, recipe = [f"{prefix}.{language}" for language in languages], []
    for kind, parameters in steps:
        outputs = [f"{prefix}-{kind}.{language}" for language in languages]
        recipe.append({"type": kind, "parameters": {"inputs": inputs, "outputs": outputs, **parameters}})
        inputs = outputs
    config = prefix.with_name("opusfilter.yaml")
    config.write_text(json.dumps({"common": {"output_directory": str(prefix.parent)}, "steps": recipe}))
    report("OpusFilter", lines, [program, str(config)], prefix.with_name("log"), Path(inputs[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--lines", type=int, nargs="*", default=[1_000_000, 10_000_000])
    parser.add_argument("--pairs", action="store_true", help="English-German pairs, not English alone")
    parser.add_argument("--opusfilter", metavar="PROGRAM")
    parser.add_argument("--opusfilter-lines", type=int, default=1_000_000)
    options = parser.parse_args()
    languages = ["en", "de"] if options.pairs else ["en"]
    compared = [options.opusfilter_lines] if options.opusfilter else []
    heading("Tool", "Lines", "Rows kept", "Seconds", "Lines a second", "Peak MB")
    for lines in sorted({*options.lines, *compared}):
        with TemporaryDirectory() as folder:
            prefix = Path(folder) / "corpus"
            build(prefix, languages, lines)
            run_ours(prefix, languages, lines)
            if lines in compared:
                run_opusfilter(options.opusfilter, prefix, languages, lines)


if __name__ == "__main__":
    main()
