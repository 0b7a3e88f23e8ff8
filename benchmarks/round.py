"""A whole round on captions: beam, 10,000 real and 10,000 synthetic pairs, one epoch."""

import gzip
import json
import sys
from itertools import islice
from pathlib import Path

import sacrebleu

from benchmarks import peers
from benchmarks.measuring import heading, lines_of, measure, measure_call, returned, row, shared

LINES = 10_000
ROUND = Path(__file__).parent.parent / "recipes/round.py"


def recipe(folder: Path, lines: int = LINES) -> Path:
    data = {name: str(shared(f"data/captions/{name}")) for name in ("bitext", "dev")}
    settings = {
        "source": "en",
        "target": "de",
        "output": "run",
        "forward": str(shared("models/captions-en-de")),
        "backward": str(shared("models/captions-de-en")),
        "data": data | {"monolingual": {"de": str(shared("data/captions/mono.de.gz"))}},
        "generate": {"method": "beam", "max_sentences": lines},
        "train": {"epochs": 1},
    }
    (folder / "recipe.yaml").write_text(json.dumps(settings))
    return folder / "recipe.yaml"


def stock_round(output: str) -> float:
    """datasets.map with `generate`, a stock Seq2SeqTrainer, and one score on dev."""
    from datasets import Dataset

    with gzip.open(shared("data/captions/mono.de.gz"), "rt", encoding="utf-8") as file:
        text = Dataset.from_dict({"de": [line.strip() for line in islice(file, LINES)]})
    backward = peers.load(str(shared("models/captions-de-en")))
    pairs = text.map(lambda rows: {"en": peers.generate(*backward, rows["de"])}, batched=True)
    sides = [lines_of(shared(f"data/captions/bitext.{code}")) + list(pairs[code]) for code in ("en", "de")]
    tokenizer, network = peers.load(str(shared("models/captions-en-de")))
    peers.stock_training(tokenizer, network, *sides, output)
    network.save_pretrained(output)
    found = peers.generate(tokenizer, network.eval(), lines_of(shared("data/captions/dev.en")))
    return sacrebleu.corpus_bleu(found, [lines_of(shared("data/captions/dev.de"))]).score


def main(folder: Path) -> None:
    ours = measure(sys.executable, "-m", "accelerate.commands.launch", ROUND, recipe(folder))
    scores = json.loads((folder / "run/results.json").read_text())["forward"]["scores"]["dev"]
    heading("Tool", "Seconds", "Ours is faster by", "Peak MB", "Dev BLEU")
    row("accelerate launch recipes/round.py", ours.seconds, "", ours.megabytes, scores["round 1"]["bleu"]["score"])
    theirs = measure_call(stock_round, folder / "stock")
    row(
        "map, generate, Seq2SeqTrainer",
        theirs.seconds,
        theirs.seconds / ours.seconds,
        theirs.megabytes,
        returned(theirs),
    )
