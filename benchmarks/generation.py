"""`bt-hf generate` against CTranslate2 and transformers: t5-small, beam 5, 3,000 news lines, whole processes."""

import sys
from pathlib import Path

import pyarrow.parquet as pq
import sacrebleu

from benchmarks import peers
from benchmarks.measuring import BT_HF, heading, lines_of, measure, measure_call, row, shared

MODEL, PREFIX = "google-t5/t5-small", "translate English to German: "
LINES = 3_000
SLOW_STRIDE = 6  # transformers gets every sixth line


def main(folder: Path) -> None:
    english, german = (lines_of(shared(f"data/news/newstest2014.{code}"))[:LINES] for code in ("en", "de"))
    text, part, found = folder / "news.en", folder / "part.en", folder / "found.de"
    text.write_text("\n".join(english) + "\n")
    part.write_text("\n".join(english[::SLOW_STRIDE]) + "\n")
    direction = ["--model", MODEL, "--from", "en", "--to", "de"]
    # Neither side pays for converting the model, which is done once.
    measure(*BT_HF, "generate", text, *direction, "--output", folder / "first", "--max-sentences", 1)
    measure(
        sys.executable,
        "-m",
        "ctranslate2.converters.transformers",
        "--model",
        MODEL,
        "--quantization",
        "int8",
        "--output_dir",
        folder / "converted",
    )

    # Lines stay whole, so that they can be scored against their references.
    ours = measure(
        *BT_HF,
        "generate",
        text,
        *direction,
        "--method",
        "beam",
        "--output",
        folder / "ours",
        "--set",
        "clean.split_sentences=false",
    )
    corpus = pq.read_table(next(folder.glob("ours/*/train-00000.parquet"))).to_pylist()
    kept = {pair["id"] - 1: pair["translation"]["de"] for pair in corpus}

    def bleu(translations: dict[int, str]) -> str:
        rows = [number for number in translations if number in kept]
        return f"{sacrebleu.corpus_bleu([translations[n] for n in rows], [[german[n] for n in rows]]).score:.2f}"

    heading(
        "Tool", "Lines", "Seconds", "Lines a second", "Ours is faster by", "Peak MB", "Its BLEU", "Ours, same lines"
    )
    row("bt-hf generate", LINES, ours.seconds, LINES / ours.seconds, "", ours.megabytes, bleu(kept), "")
    for name, function, arguments, stride in (
        ("CTranslate2 int8", peers.ctranslate2_file, (MODEL, folder / "converted", PREFIX, text), 1),
        ("transformers", peers.transformers_file, (MODEL, PREFIX, part), SLOW_STRIDE),
    ):
        seconds, megabytes, _ = measure_call(function, *arguments, found)
        theirs = dict(zip(range(0, LINES, stride), lines_of(found), strict=True))
        same_lines = {number: kept[number] for number in theirs if number in kept}
        row(
            name,
            len(theirs),
            seconds,
            len(theirs) / seconds,
            seconds * stride / ours.seconds,
            megabytes,
            bleu(theirs),
            bleu(same_lines),
        )
    print(f"\nBLEU is on the {len(kept):,} lines that our cleaning and filters kept.")
