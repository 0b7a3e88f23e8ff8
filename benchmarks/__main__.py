"""Run benchmarks, ours and the peers in turn: python -m benchmarks [NAME ...]"""

import argparse
import os
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from bt_hf.remote import LONGEST_TIMEOUT

if timeout := os.environ.get("HF_HUB_ETAG_TIMEOUT"):  # the peers download with plain transformers
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(timeout), LONGEST_TIMEOUT))

NAMES = ["generation", "decoding", "training", "supply", "round", "scale", "interfaces", "markup", "server"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "names", nargs="*", metavar="NAME", help=f"Any of {', '.join(NAMES)}, or gpu. Default: all but gpu."
)
for name in parser.parse_args().names or NAMES:
    print(f"\n## {name}\n", flush=True)
    with TemporaryDirectory() as folder:
        os.environ["HF_DATASETS_CACHE"] = f"{folder}/datasets"  # a peer must not find its last run's work
        import_module(f"benchmarks.{name}").main(Path(folder))
