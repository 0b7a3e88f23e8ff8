"""Generation through a server that takes 200 ms a reply, against the rate that the concurrency allows."""

import time
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path

import pyarrow as pa

from benchmarks.measuring import heading, lines_of, row, shared
from bt_hf.decoding.lines import translate_lines
from bt_hf.decoding.opening import open_translator
from bt_hf.decoding.resolving import resolve_translator
from bt_hf.ranks import Ranks
from tests.prompting.stand_in import StandIn

REPLY_SECONDS = 0.2
SHARDS = 3
CASES = [(32, 500, False), (32, 500, True), (64, 2000, True), (256, 4000, False), (256, 4000, True)]


def serve(answers: dict[str, str], pipe: Connection) -> None:
    """In a process of its own, so that its work is not counted. It tells how many sentences it has been asked."""
    with StandIn(answers, REPLY_SECONDS) as server:
        pipe.send(server.settings())
        while pipe.recv():
            pipe.send(len(server.sentences))
            for record in (server.sentences, server.bodies, server.headers):
                record.clear()


def main(folder: Path) -> None:
    german, english = (lines_of(shared(f"data/captions/rest.{code}")) for code in ("de", "en"))
    bitext = pa.table({code: lines_of(shared(f"data/captions/bitext.{code}")) for code in ("de", "en")})
    processes = get_context("fork")
    pipe, theirs = processes.Pipe()
    processes.Process(target=serve, args=(dict(zip(german, english, strict=True)), theirs), daemon=True).start()
    settings = pipe.recv()

    def requests_since_last_asked() -> int:
        pipe.send(True)
        return pipe.recv()

    heading("Concurrency", "Lines a shard", "Examples", "Requests a second", "% of the most", "CPU ms a request")
    for number, (concurrency, size, examples) in enumerate(CASES):
        model = resolve_translator(settings | {"concurrency": concurrency}, "de", "en")
        model = model.with_examples(bitext) if examples else model
        with open_translator(model, Ranks(), cache=folder / str(number)) as translator:
            translate_lines(translator, german[-1:])  # loads the language identifier
            requests_since_last_asked()
            started, cpu_started = time.perf_counter(), time.process_time()
            for shard in range(SHARDS):
                translate_lines(translator, german[shard * size : (shard + 1) * size])
            seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
        requests = requests_since_last_asked()
        share = requests / seconds * REPLY_SECONDS / concurrency
        row(
            concurrency,
            size,
            "yes" if examples else "no",
            requests / seconds,
            100 * share,
            1000 * cpu_seconds / requests,
        )
    pipe.send(False)
