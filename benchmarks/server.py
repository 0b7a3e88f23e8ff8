"""Generation through a server that takes 200 ms a reply, against the rate that the concurrency allows."""

import time
from pathlib import Path

import pyarrow as pa

from benchmarks.measuring import heading, lines_of, row, shared
from bt_hf.decoding.lines import translate_lines
from bt_hf.decoding.opening import open_translator
from bt_hf.decoding.resolving import resolve_translator
from bt_hf.ranks import Ranks
from tests.prompting.stand_in import StandIn

REPLY_SECONDS = 0.2
SHARDS = 4


def main(folder: Path) -> None:
    german, english = (lines_of(shared(f"data/captions/rest.{code}")) for code in ("de", "en"))
    bitext = pa.table({code: lines_of(shared(f"data/captions/bitext.{code}")) for code in ("de", "en")})
    heading("Concurrency", "Lines a shard", "Examples", "Requests a second", "% of the most possible")
    for concurrency, size, examples in ((32, 500, False), (32, 500, True), (64, 500, True), (256, 4000, True)):
        with StandIn(dict(zip(german, english, strict=True)), REPLY_SECONDS) as server:
            model = resolve_translator(server.settings(concurrency=concurrency), "de", "en")
            model = model.with_examples(bitext) if examples else model
            with open_translator(model, Ranks(), cache=folder / f"{concurrency}-{examples}") as translator:
                translate_lines(translator, german[-1:])  # loads the language identifier
                started, before = time.perf_counter(), len(server.sentences)
                for shard in range(SHARDS):
                    translate_lines(translator, german[shard * size : (shard + 1) * size])
                rate = (len(server.sentences) - before) / (time.perf_counter() - started)
        row(concurrency, size, "yes" if examples else "no", rate, 100 * rate * REPLY_SECONDS / concurrency)
