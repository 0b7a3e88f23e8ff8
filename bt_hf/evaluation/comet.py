"""COMET, through its own command: its package cannot be installed beside transformers 5."""

import argparse
import logging
import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bt_hf.errors import RunError
from bt_hf.files import read_json

log = logging.getLogger(__name__)

COMMAND_VARIABLE = "BT_HF_COMET"  # the command, with any options of its own
_DEFAULT_MODEL = "Unbabel/wmt22-comet-da"
# COMET's torchmetrics imports pkg_resources, which later versions of setuptools lack.
_HOW_TO_INSTALL = (
    "Install it in an environment of its own:\n"
    '  python -m venv ~/comet && ~/comet/bin/pip install unbabel-comet "setuptools<81"\n'
    f"  export {COMMAND_VARIABLE}=~/comet/bin/comet-score"
)
# With these, Lightning would take the command for one rank of our launch.
_LAUNCH_VARIABLES = ("RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", "MASTER_", "TORCHELASTIC_", "SLURM_")


def require_comet() -> None:
    """Score one segment, so that a broken install or a model that cannot be had shows before the long work."""
    _command()
    log.info("Checking that COMET runs. The first time, it downloads its model.")
    segment_scores(["Hello."], {"check": ["Hello."]}, ["Hello."])


def signature() -> str:
    """A checkpoint is named without its path, since signatures are published."""
    model = _model(_command())
    return f"nrefs:1|model:{'/'.join(Path(model).parts[-3:]) if model.endswith('.ckpt') else model}"


def segment_scores(
    sources: Sequence[str], systems: Mapping[str, Sequence[str]], references: Sequence[str]
) -> dict[str, np.ndarray]:
    """Each system's score for each segment, from about 0 to 1. A system's COMET is their mean."""
    if any(len(lines) != len(sources) for lines in (references, *systems.values())):
        raise ValueError("The sources, the references and each system must have as many lines.")
    command = _command()
    with TemporaryDirectory(prefix="bt-hf-comet-") as folder:
        output = Path(folder, "scores.json")
        files = {
            name: _written(lines, Path(folder, f"system-{at}")) for at, (name, lines) in enumerate(systems.items())
        }
        command += ["--model", _model(command), "--quiet", "--only_system", "--to_json", str(output)]
        command += ["-s", _written(sources, Path(folder, "sources"))]
        command += ["-r", _written(references, Path(folder, "references")), "-t", *files.values()]
        environment = {name: value for name, value in os.environ.items() if not name.startswith(_LAUNCH_VARIABLES)}
        ended = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
        )
        if ended.returncode or not output.exists():
            last_line = ended.stderr.strip().rpartition("\n")[2] or f"exit status {ended.returncode}"
            advice = _HOW_TO_INSTALL if "ModuleNotFoundError" in last_line else "Run it by hand to see more."
            raise RunError(f"{command[0]} failed ({last_line}). {advice}")
        scored = read_json(output)
    scores = {name: np.array([segment["COMET"] for segment in scored[file]]) for name, file in files.items()}
    if not all(len(row) == len(sources) and np.isfinite(row).all() for row in scores.values()):
        raise RunError(f"{command[0]} did not give a number for every segment.")
    return scores


def _command() -> list[str]:
    program, *options = shlex.split(os.environ.get(COMMAND_VARIABLE, "")) or ["comet-score"]
    if not (found := shutil.which(Path(program).expanduser())):
        raise RunError(f"COMET needs the command {program}, which is not there. {_HOW_TO_INSTALL}")
    return [found, *options]


def _model(command: list[str]) -> str:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--model", default=_DEFAULT_MODEL)
    return parser.parse_known_args(command[1:])[0].model


def _written(lines: Sequence[str], file: Path) -> str:
    """A line break inside a segment would shift every segment after it."""
    file.write_text("".join(f"{' '.join(line.splitlines())}\n" for line in lines), encoding="utf-8")
    return str(file)
