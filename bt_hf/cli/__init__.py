"""The command line. Nothing outside this package prints or exits."""

import sys

from bt_hf.cli.commands import app
from bt_hf.cli.process import as_command


def main() -> None:
    """`bt-hf`."""
    with as_command():
        app(prog_name="bt-hf")


def launch() -> None:
    """`bt-hf run`, for a script that a launcher starts once for each rank."""
    with as_command():
        app(["run", *sys.argv[1:]], prog_name="bt-hf")
