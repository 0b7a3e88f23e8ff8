"""Each command and the Python API, whole process, on 10 lines and on many."""

import sys
from pathlib import Path

from benchmarks.measuring import BT_HF, heading, lines_of, measure, row, shared
from benchmarks.round import recipe

SIZES = (10, 5_000)


def main(folder: Path) -> None:
    model = shared("models/captions-en-de")
    direction = ["--model", model, "--from", "en", "--to", "de"]
    for size in SIZES:
        for code in ("en", "de"):
            (folder / f"{size}.{code}").write_text(
                "\n".join(lines_of(shared(f"data/captions/rest.{code}"))[:size]) + "\n"
            )
    measure(*BT_HF, "run", recipe(folder, lines=100), "train.max_steps=1")  # also converts the model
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
    heading("Command", "Seconds")
    row("--help", measure(*BT_HF, "--help").seconds)
    row("status", measure(*BT_HF, "status", folder / "run").seconds)
    row("a recipe error", measure(*BT_HF, "run", folder / "recipe.yaml", "sead=1", status=1).seconds)
    row("report", measure(*BT_HF, "report", folder / "run").seconds)
    row(
        "publish --dry-run, of a run",
        measure(*BT_HF, "publish", folder / "run", "--to", "owner/name", "--dry-run").seconds,
    )
