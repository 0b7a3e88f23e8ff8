"""Run benchmarks, ours and the peers in turn: python -m benchmarks [NAME ...]"""

import argparse
import os
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from bt_hf.remote import cap_timeout

NAMES = ["generation", "decoding", "training", "supply", "round", "scale", "interfaces", "markup", "server"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "names", nargs="*", metavar="NAME", help=f"Any of {', '.join(NAMES)}, or gpu. Default: all but gpu."
)
cap_timeout()  # the peers download with plain transformers
for name in parser.parse_args().names or NAMES:
    print(f"\n## {name}\n", flush=True)
    with TemporaryDirectory() as folder:
        os.environ["HF_DATASETS_CACHE"] = f"{folder}/datasets"  # a peer must not find its last run's work
        import_module(f"benchmarks.{name}").main(Path(folder))
