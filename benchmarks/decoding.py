"""Beam 5 at opus-mt-de-en's shape, 28 tokens in and out, against CTranslate2."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import peers, shape
from benchmarks.measuring import heading, measure_call, returned, row

SENTENCES, LENGTH = 640, 28


def ours(model: str, shortlist: str, sentences: str = str(SENTENCES)) -> float:
    from contextlib import closing

    from bt_hf.decoding.decoder import BEAM
    from bt_hf.decoding.engines import Engines
    from bt_hf.decoding.seq2seq import Seq2SeqTranslator
    from bt_hf.models import resolve_model
    from bt_hf.ranks import this_process

    engines = Engines(
        resolve_model(model, "xx", "yy"), this_process(), cache=Path(model, "converted"), shortlist=shortlist == "True"
    )
    lines, precision = shape.sentences("source", np.full(int(sentences), LENGTH - 1)), engines.fast_precision
    assert engines.converted or engines.gpu_memory
    started = time.perf_counter()
    with closing(Seq2SeqTranslator(engines, precision)) as translator:
        batches = translator.batches(engines.model.tokenizer.encode_sources(lines), BEAM)
        fixed = [replace(batch, max_length=LENGTH) for _, batch in batches]
        assert all(len(h.ids) == LENGTH for found in translator.decoder.decode(fixed, BEAM) for h in found)
    return len(lines) / (time.perf_counter() - started)


def peer(converted: str) -> float:
    lines = shape.sentences("source", np.full(SENTENCES, LENGTH - 1))
    started = time.perf_counter()
    sources = [[*(f"▁{word}" for word in line.split()), "</s>"] for line in lines]
    peers.ctranslate2_search(converted, sources, min_decoding_length=LENGTH, max_decoding_length=LENGTH)
    return len(lines) / (time.perf_counter() - started)


def main(folder: Path) -> None:
    model, converted = shape.save_model(folder / "model"), folder / "converted"
    measure_call(peers.convert, model, converted)
    theirs = measure_call(peer, converted)
    heading("Tool", "Sentences a second", "Against the peer", "Peak MB")
    row("CTranslate2 int8", returned(theirs), "", theirs.megabytes)
    for shortlist in (False, True):
        measure_call(ours, model, shortlist, 1)  # converts
        measured = measure_call(ours, model, shortlist)
        name = "bt_hf" if shortlist else "bt_hf, no shortlist"
        row(name, returned(measured), returned(measured) / returned(theirs), measured.megabytes)
