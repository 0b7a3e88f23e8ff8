"""Each command and the Python API, whole process, on 10 lines and on many."""

import sys
from pathlib import Path

from benchmarks.measuring import BT_HF, heading, lines_of, measure, row, shared
from benchmarks.round import cases, recipe

SIZES = (10, 5_000)


def main(folder: Path) -> None:
    model = shared("models/captions-en-de")
    direction = ["--model", model, "--from", "en", "--to", "de"]
    for size in SIZES:
        for code in ("en", "de"):
            (folder / f"{size}.{code}").write_text(
                "\n".join(lines_of(shared(f"data/captions/rest.{code}"))[:size]) + "\n"
            )
    small = recipe(folder, cases()["captions model"]._replace(pairs=1_000, lines=100, dev_lines=100))
    measure(*BT_HF, "run", small, "train.max_steps=1")  # also converts the model
    measure(*BT_HF, "generate", folder / "10.en", *direction, "--output", folder / "first")  # and its shortlist
    api = f"import sys, bt_hf; bt_hf.translate(sys.stdin.read().splitlines(), {str(model)!r}, 'en', 'de')"

    heading("Seconds", *(f"{size:,} lines" for size in SIZES))
    for name, command in {
        "translate": lambda text: [*BT_HF, "translate", *direction],
        "translate --quantize": lambda text: [*BT_HF, "translate", *direction, "--quantize"],
        "bt_hf.translate": lambda text: [sys.executable, "-c", api],
        "generate": lambda text: [*BT_HF, "generate", f"{text}.en", *direction, "--output", f"{text}-corpus"],
        "evaluate": lambda text: [*BT_HF, "evaluate", text, *direction],
        "clean": lambda text: [*BT_HF, "clean", text, "--from", "en", "--to", "de"],
        "publish --dry-run": lambda text: [*BT_HF, "publish", f"{text}-corpus", "--to", "owner/name", "--dry-run"],
    }.items():
        row(name, *(measure(*command(folder / str(size)), stdin=folder / f"{size}.en").seconds for size in SIZES))

    print()
    many = shared("data/captions/mono.de.gz")
    study = ["study", "methods", small, "train.max_steps=1"]
    heading("Command", "Seconds")
    for name, command in {
        "--help": ["--help"],
        "--version": ["--version"],
        "status": ["status", folder / "run"],
        "report": ["report", folder / "run"],
        "publish --dry-run, of a run": ["publish", folder / "run", "--to", "owner/name", "--dry-run"],
        "run, when it is finished": ["run", small, "train.max_steps=1"],
        "run --dry-run, 100 lines": ["run", small, "--dry-run"],
        "run --dry-run, 140,000 lines": ["run", small, f"data.monolingual.de={many}", "--dry-run"],
        "study methods, with one step a variant": study,
        "study, when it is finished": study,
        "prune": ["prune", folder / "run"],
    }.items():
        row(name, measure(*BT_HF, *command).seconds)
    row("a recipe error", measure(*BT_HF, "run", small, "sead=1", status=1).seconds)
