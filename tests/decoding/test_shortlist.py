import logging
import random
from contextlib import closing

import datasets
import numpy as np
import pytest

import bt_hf
from bt_hf.decoding.decoder import BEAM, GREEDY, Batch
from bt_hf.decoding.engines import Engines
from bt_hf.decoding.shortlist import Lexicon
from bt_hf.ranks import Ranks
from tests.families import TEXT

ROWS = 4000
ZIPF = 1 / np.arange(1, ROWS + 1) / np.log(ROWS)


@pytest.mark.parametrize("family", ["marian", "t5", "nllb", "mbart25"])
@pytest.mark.parametrize("search", [GREEDY, BEAM])
def test_a_shortlist_limits_the_output_and_never_reaches_the_encoder(family_model, family, search):
    model = family_model(family)
    sources = [model.codec.frame(ids) for ids in model.codec.encode_sources(TEXT[:3])]
    with closing(Engines(model, Ranks()).open()) as decoder:
        (plain,) = decoder.decode([Batch(sources, 8)], GREEDY)
        lists = [[*range(9, 30), *(piece for h in plain for piece in h.ids)], [*range(9, 20)]]
        (narrow,) = decoder.decode([Batch(sources, 8, 0, lists[1])], search)
        (whole,) = decoder.decode([Batch(sources, 8, 0, lists[0])], GREEDY)
    assert [h.ids for h in whole] == [h.ids for h in plain]
    assert (Engines(model, Ranks()).converted / "vmap.txt").exists()
    assert {piece for h in narrow for piece in h.ids} <= {*range(9, 20), model.codec.unk, *model.codec.start}


def test_the_lexicon_finds_each_pieces_translation_and_lets_any_spelling_be_copied():
    rng = random.Random(1)
    sources = [rng.sample(range(1000), 15) for _ in range(2000)]
    lexicon = Lexicon.learn(ZIPF, [(ids, [piece + 3000 for piece in ids]) for ids in sources])
    listed = set(lexicon.by_frequency[:500].tolist())
    assert all(piece + 3000 in listed | lexicon.own_pieces([[piece]], []) for piece in range(1000))
    assert lexicon.own_pieces([[2500]], [[7, 1999]]) == {7, 1999}


def test_the_list_widens_with_the_text_and_switches_off_when_it_would_be_most_of_the_vocabulary():
    lexicon = Lexicon.learn(ZIPF, [])
    assert len(lexicon.common_pieces([(set(), list(range(100)))])) == 500
    assert len(lexicon.common_pieces([(set(), list(range(2000)))])) == 1996
    assert len(lexicon.common_pieces([(set(range(1000, 2000)), list(range(2000)))])) == 996
    assert sorted(lexicon.shortlist({9, 2}, [1, 2])) == [1, 2, 9]
    assert lexicon.shortlist(set(), lexicon.common_pieces([(set(), list(range(ROWS)))])) is None


def test_real_back_translations_hardly_change_and_sampling_never_has_a_shortlist(shared, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "bt_hf.decoding")

    def generated(name, **settings):
        caplog.clear()
        text, model = shared / "data/captions/rest.de", str(shared / "models/captions-de-en")
        bt_hf.generate(text, model, "de", "en", tmp_path / name, max_sentences=2000, shard_size=250, **settings)
        corpus = datasets.load_dataset(str(tmp_path / name), split="train", cache_dir=tmp_path / "cache")
        return {row["de"]: row["en"] for row in corpus["translation"]}, "common pieces" in caplog.text

    (short, used), (full, unused) = generated("short"), generated("full", shortlist=False)
    assert used and not unused and not generated("sampled", method="sampling")[1]
    assert 0.8 < np.mean([short.get(german) == english for german, english in full.items()]) < 1
