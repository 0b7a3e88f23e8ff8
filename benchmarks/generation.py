"""`bt-hf generate` against CTranslate2 and transformers: t5-small, 3,000 news lines, whole processes."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import sacrebleu

from benchmarks import peers
from benchmarks.measuring import BT_HF, heading, lines_of, measure, measure_call, row, shared

MODEL, PREFIX = "google-t5/t5-small", "translate English to German: "
LINES = 3_000
SLOW_STRIDE = 10  # transformers gets every tenth line


def ours(text: Path, output: Path, *options: str) -> tuple[float, float, dict[int, str]]:
    """Seconds, peak memory, and translations by line. Lines stay whole, so that they can be scored."""
    settings = ["--model", MODEL, "--from", "en", "--to", "de", "--set", "clean.split_sentences=false"]
    measured = measure(*BT_HF, "generate", text, *settings, "--output", output, *options)
    corpus = pq.read_table(next(output.glob("*/train-00000.parquet"))).to_pylist()
    return measured.seconds, measured.megabytes, {pair["id"] - 1: pair["translation"]["de"] for pair in corpus}


def main(folder: Path) -> None:
    english, german = (lines_of(shared(f"data/news/newstest2014.{code}"))[:LINES] for code in ("en", "de"))
    text, part, found, converted = (folder / name for name in ("news.en", "part.en", "found.de", "converted"))
    text.write_text("\n".join(english) + "\n")
    part.write_text("\n".join(english[::SLOW_STRIDE]) + "\n")
    # Neither side pays for converting the model, which is done once.
    ours(text, folder / "first", "--max-sentences=1")
    measure_call(peers.convert, MODEL, converted)

    def theirs(function: object, *arguments: object, stride: int = 1) -> tuple[float, float, dict[int, str]]:
        seconds, megabytes, _ = measure_call(function, *arguments, found)
        return seconds * stride, megabytes, dict(zip(range(0, LINES, stride), lines_of(found), strict=True))

    ctranslate2 = peers.ctranslate2_file, MODEL, converted, PREFIX, text
    results = {
        "bt-hf generate, default (greedy)": ours(text, folder / "default"),
        "bt-hf generate, beam 5": ours(text, folder / "beam", "--method=beam"),
        "CTranslate2 int8, greedy": theirs(*ctranslate2, json.dumps({"beam_size": 1, "max_batch_size": 64})),
        "CTranslate2 int8, beam 5": theirs(*ctranslate2, "{}"),
    }
    kept = sorted(set.intersection(*(set(lines) for *_, lines in results.values())))
    heading("Tool", "Lines a second", "Peak MB", f"BLEU on the {len(kept):,} lines that our filters kept")
    for name, (seconds, megabytes, lines) in results.items():
        bleu = sacrebleu.corpus_bleu([lines[number] for number in kept], [[german[number] for number in kept]])
        row(name, LINES / seconds, megabytes, f"{bleu.score:.2f}")
    seconds, megabytes, _ = theirs(peers.transformers_file, MODEL, PREFIX, part, stride=SLOW_STRIDE)
    row("transformers, beam 5", LINES / seconds, megabytes, "")
