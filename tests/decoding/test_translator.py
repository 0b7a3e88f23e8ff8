from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bt_hf.decoding.batching import group_by_length
from bt_hf.decoding.decoder import BEAM, GREEDY, Search
from bt_hf.decoding.engines import Engines
from bt_hf.decoding.lines import translate_lines
from bt_hf.decoding.precision import checked_precision
from bt_hf.decoding.seq2seq import Seq2SeqTranslator
from bt_hf.errors import RunError
from bt_hf.models import resolve_model
from bt_hf.models.network import load_network, save_network
from bt_hf.ranks import Ranks


def workers():
    return [child for child in psutil.Process().children() if "bt_hf.workers" in " ".join(child.cmdline())]


@given(st.lists(st.integers(1, 512), max_size=300), st.sampled_from([GREEDY, BEAM]), st.sampled_from([None, 2**33]))
def test_batches_hold_every_row_once_longest_first(lengths, search, gpu_memory):
    rows = [row for batch in group_by_length(lengths, search, gpu_memory, 60_000) for row in batch]
    assert sorted(rows) == list(range(len(lengths)))
    assert [lengths[row] for row in rows] == sorted(lengths, reverse=True)


def test_samples_do_not_depend_on_the_number_of_cores(toy):
    def sample(cores):
        with closing(Seq2SeqTranslator(Engines(toy.model("weak-xx-yy"), Ranks(cores=cores)))) as translator:
            found = translator.translate(toy.lines("mono.xx")[:1] * 300, Search(sample_from=0), seed=3)
            assert len(workers()) == cores
        return [translation.text for translation in found]

    one = sample(cores=1)
    assert one == sample(cores=2)
    assert one[:50] != one[50:100]  # batches do not repeat each other's random numbers
    assert not workers()


def test_ranks_make_the_same_calls_and_get_what_one_process_gets(shared):
    model = resolve_model(str(shared / "models/captions-en-de"), "en", "de")
    lines = ["A <b>dog</b> runs.", "A man in a {color} shirt.", "7", "A girl sings.", "Two men sit at a café."]
    barrier, slots = Barrier(2, timeout=30), [None, None]

    class ThreadRanks(Ranks):
        def gather(self, value):
            slots[self.index] = value
            barrier.wait()
            values = list(slots)
            barrier.wait()
            return values

    def sample(ranks):
        with closing(Seq2SeqTranslator(Engines(model, ranks))) as translator:
            return translate_lines(translator, lines, Search(sample_from=10), seed=2)

    alone = sample(Ranks())
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(sample, [ThreadRanks(0, 2), ThreadRanks(1, 2)])) == [alone, alone]


def test_lines_stay_aligned_and_keep_all_their_sentences(shared):
    model = resolve_model(str(shared / "models/captions-en-de"), "en", "de")
    sentences = ["A man is riding a bike.", "Two dogs play in the snow.", "A woman is reading a book."]
    with closing(Seq2SeqTranslator(Engines(model, Ranks()))) as translator:
        alone = [found.text for found in translate_lines(translator, sentences)]
        lines = ["", " ".join(sentences), "  ", sentences[1]]
        assert [found.text for found in translate_lines(translator, lines)] == ["", " ".join(alone), "", alone[1]]


def test_progress_is_in_whole_lines_however_many_sentences_they_hold(shared):
    lines, counts = ["A dog runs. Two men are sitting.", "A girl sings.", ""] * 15, []
    model = resolve_model(str(shared / "models/captions-en-de"), "en", "de")
    with closing(Seq2SeqTranslator(Engines(model, Ranks()))) as translator:
        translate_lines(translator, lines[:-1], on_progress=counts.append)
    assert sum(counts) == 44 and {type(count) for count in counts} == {int}


def test_a_sentence_longer_than_the_model_is_cut_into_parts_not_truncated(toy):
    model = toy.model("xx-yy")
    words = " ".join(toy.lines("mono.xx")[:150])
    with closing(Seq2SeqTranslator(Engines(model, Ranks()))) as translator:
        (ids,) = model.tokenizer.encode_sources([words])
        parts = translator._fitted(ids)
        assert len(ids) > 512 >= 4 * max(map(len, parts))
        assert [piece for part in parts for piece in part] == ids
        assert translate_lines(translator, [words])[0].text


def test_output_is_capped_by_its_own_source_not_by_its_batch(family_model):
    with closing(Seq2SeqTranslator(Engines(family_model("t5"), Ranks()))) as translator:  # random, so it never stops
        found = translator.decode([[5] * 20] + [[5]] * 11, GREEDY)
    assert [(len(h.ids), h.finished) for h in found[:2]] == [(70, False), (13, False)]


def test_a_dead_worker_is_a_clear_error(toy):
    with closing(Seq2SeqTranslator(Engines(toy.model("xx-yy"), Ranks()))) as translator:
        translate_lines(translator, toy.lines("dev.xx"))
        workers()[0].kill()
        with pytest.raises(RunError, match="worker died with exit status -9"):
            translate_lines(translator, toy.lines("dev.xx"))


def test_int8_is_used_only_where_it_is_still_the_same_model(toy, tmp_path):
    model, lines = toy.model("xx-yy"), toy.lines("dev.xx")
    assert checked_precision(Engines(model, Ranks()), lines) == "int8"
    # One huge, unused activation changes nothing in float32, and leaves int8 no digits for the others.
    network = load_network(model)
    for layer in (network.model.encoder.layers[0], network.model.decoder.layers[0]):
        layer.fc1.bias.data[0], layer.fc2.weight.data[:, 0] = 1e4, 0
    save_network(network, model, tmp_path)
    assert checked_precision(Engines(model.with_weights(tmp_path), Ranks()), lines) == "float32"
