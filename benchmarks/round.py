"""A whole round on captions, with our defaults, against an expert's script."""

import gzip
import json
import sys
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from benchmarks import peers
from benchmarks.measuring import BT_HF, heading, lines_of, measure, measure_call, row, shared
from benchmarks.quality import written
lazy from bt_hf.training.internals import cpu_has_bf16

ROUND = Path(__file__).parent.parent / "recipes/round.py"
LANGUAGES = ("en", "de")


class Case(NamedTuple):
    forward: str
    backward: str
    prefixes: tuple[str, str]
    learning_rate: float  # the expert's
    pairs: int
    lines: int
    dev_lines: int
    scored_lines: int


def cases() -> dict[str, Case]:
    forward, backward = (str(shared(f"models/captions-{pair}")) for pair in ("en-de", "de-en"))
    prefixes = "translate English to German: ", "translate German to English: "
    return {
        "captions model": Case(forward, backward, ("", ""), 1.5e-3, 10_000, 30_000, 1_000, 4_000),
        "t5-small": Case("google-t5/t5-small", "google/flan-t5-small", prefixes, 4e-4, 500, 1_500, 200, 600),
    }


def recipe(folder: Path, case: Case) -> Path:
    """With its text beside it. The models are scored on `rest`, of which neither has seen a line."""
    with gzip.open(shared("data/captions/mono.de.gz"), "rt", encoding="utf-8") as file:
        texts = {"mono.de": [line.strip() for line in file][-case.lines :]}
    for name, count in (("bitext", case.pairs), ("dev", case.dev_lines), ("rest", case.scored_lines)):
        texts |= {f"{name}.{code}": lines_of(shared(f"data/captions/{name}.{code}"))[:count] for code in LANGUAGES}
    settings = {"source": "en", "target": "de", "output": "run", "forward": case.forward, "backward": case.backward}
    settings["data"] = {"monolingual": {"de": "mono.de"}, "bitext": "bitext", "dev": "dev"}
    return written(folder, texts | {"recipe.yaml": [json.dumps(settings)]}) / "recipe.yaml"


def experts_round(name: str, place: str) -> None:
    """CTranslate2 in int8 with beam 5, an even mix, and two epochs of a tuned Seq2SeqTrainer. It scores nothing."""
    case, folder = cases()[name], Path(place)
    german = lines_of(folder / "mono.de")
    peers.convert(case.backward, f"{folder}/converted")
    prompts = [case.prefixes[1] + line for line in german]
    english = peers.ctranslate2_lines(case.backward, f"{folder}/converted", prompts, max_batch_size=32)
    real = (list(islice(cycle(lines_of(folder / f"bitext.{code}")), len(german))) for code in LANGUAGES)
    sources, targets = (repeated + synthetic for repeated, synthetic in zip(real, (english, german), strict=True))

    tokenizer, network = peers.load(case.forward, attn_implementation="eager")
    for part, weights in network.named_parameters():
        weights.requires_grad_("embed_positions" not in part)
    tuned = {
        "num_train_epochs": 2,
        "per_device_train_batch_size": 64,
        "train_sampling_strategy": "group_by_length",
        "bf16": cpu_has_bf16(),  # where it is emulated, it is many times slower than float32
        "use_cpu": True,
        "learning_rate": case.learning_rate,
        "warmup_steps": 0.1,
        "label_smoothing_factor": 0.1,
    }
    peers.stock_training(tokenizer, network, [case.prefixes[0] + line for line in sources], targets, place, **tuned)
    for part in (tokenizer, network):
        part.save_pretrained(folder / "expert")


def compare(name: str, case: Case, folder: Path) -> None:
    ours = measure(sys.executable, "-m", "accelerate.commands.launch", ROUND, recipe(folder, case))
    theirs = measure_call(experts_round, name, folder)
    models = [case.forward, folder / "expert", folder / "run/model"]
    options = [f"--model={model}" for model in models]
    scores = json.loads(measure(*BT_HF, "evaluate", folder / "rest", *options, "--from=en", "--to=de", "--json").output)
    bleus = (f"{one['bleu']['score']:.2f}" for one in scores.values())
    row(name, theirs.seconds, ours.seconds, theirs.seconds / ours.seconds, *bleus)


def main(folder: Path) -> None:
    heading("Model", "Expert's seconds", "Ours", "Ours is faster by", "Start's BLEU", "Expert's BLEU", "Ours")
    for number, (name, case) in enumerate(cases().items()):
        compare(name, case, folder / str(number))
