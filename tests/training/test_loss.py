import numpy as np
import pyarrow as pa
import pytest
import torch

from bt_hf.models import FILLER, TAG
from bt_hf.models.network import load_network
from bt_hf.models.vocabulary import Additions, save_extended
from bt_hf.ranks import Ranks
from bt_hf.training.batches import Collator
from bt_hf.training.cpu import QuickDropout
from bt_hf.training.loss import summed_loss
from bt_hf.training.mixing import Step
from tests.families import FAMILIES, TEXT
from tests.fitting import corpus_of, examples_of

PAIRS = pa.table({"row_id": range(4), "en": [*TEXT[:2], "a", TEXT[0]], "de": [*TEXT[3:], "ein", "zwei Hunde"]})


def collator_for(model, folder, corpora, ranks=None):
    rows = len(load_network(model).get_output_embeddings().weight)
    return Collator(examples_of(model, corpora, folder), model.tokenizer, rows, ranks or Ranks())


def gradient(network, loss):
    network.zero_grad()
    loss.backward()
    return torch.cat([p.grad.flatten() for p in network.parameters() if p.grad is not None])


@pytest.mark.parametrize("family", FAMILIES)
def test_loss_and_gradient_equal_torchs_cross_entropy_over_the_plain_forward_pass(family_model, family, tmp_path):
    model = family_model(family)
    network, collator = load_network(model), collator_for(model, tmp_path, [corpus_of(PAIRS, tmp_path, "real")])
    collator._used[:], collator._unused = 1, np.empty(0, int)  # the whole softmax
    ours = summed_loss(network, network, collator.tensors(np.arange(4), 0), 0.1, torch.float32)

    tokenizer, expected = model.tokenizer, 0
    for source, target in zip(
        tokenizer.encode_sources(PAIRS["en"].to_pylist()),
        tokenizer.encode_targets(PAIRS["de"].to_pylist()),
        strict=True,
    ):
        logits = network(
            torch.tensor([tokenizer.frame(source)]), decoder_input_ids=torch.tensor([tokenizer.start + target])
        ).logits
        labels = torch.tensor([*target, tokenizer.eos])
        expected += torch.nn.functional.cross_entropy(
            logits[0, -len(labels) :], labels, label_smoothing=0.1, reduction="sum"
        )
    assert ours.item() == pytest.approx(expected.item(), rel=1e-4)
    assert torch.allclose(gradient(network, ours), gradient(network, expected), atol=2e-3)


def test_replayed_rows_are_trained_towards_the_starts_probabilities_among_the_users_own(toy, tmp_path):
    model = toy.model("weak-xx-yy")
    pairs = pa.table({"row_id": range(40), "xx": toy.lines("dev.xx"), "yy": toy.lines("dev.yy")})
    collator = collator_for(
        model, tmp_path, [corpus_of(pairs[:10], tmp_path), corpus_of(pairs[10:], tmp_path, "replay")]
    )
    collator._used[:], collator._unused = 1, np.empty(0, int)  # the whole softmax
    start, network = load_network(model), load_network(model)
    network.model.decoder.layers[0].fc1.weight.data *= 0.5
    ours = summed_loss(network, network, collator.tensors(np.arange(40)[::-1], 0), 0.1, torch.float32, start)

    replayed = collator.tensors(np.arange(10, 40), 0)
    inputs = {name: replayed[name] for name in ("input_ids", "attention_mask", "decoder_input_ids")}
    now, before = (one(**inputs).logits.flatten(0, 1)[replayed["positions"]] for one in (network, start))
    expected = summed_loss(network, network, collator.tensors(np.arange(10), 0), 0.1, torch.float32)
    expected = expected + 2 * torch.nn.functional.cross_entropy(now, before.detach().softmax(1), reduction="sum")
    assert ours.item() == pytest.approx(expected.item(), rel=1e-4)
    assert torch.allclose(gradient(network, ours), gradient(network, expected), atol=2e-3)
    assert all(parameter.grad is None for parameter in start.parameters())


def test_the_narrow_softmax_estimates_the_whole_one(toy, tmp_path):
    model = toy.model("weak-xx-yy")
    pairs = pa.table({"row_id": range(40), "xx": toy.lines("dev.xx"), "yy": toy.lines("dev.yy")})
    network, collator = load_network(model), collator_for(model, tmp_path, [corpus_of(pairs, tmp_path, "real")])
    batches = [collator.tensors(np.arange(40), step) for step in range(8)]
    assert max(len(batch["outputs"]) for batch in batches) < 0.8 * collator.output_rows
    assert len({int(row) for batch in batches for row in batch["outputs"]}) == collator.output_rows
    narrow = np.mean([summed_loss(network, network, batch, 0.1, torch.float32).item() for batch in batches])
    collator._used[:], collator._unused = 1, np.empty(0, int)
    whole = summed_loss(network, network, collator.tensors(np.arange(40), 0), 0.1, torch.float32).item()
    assert narrow == pytest.approx(whole, rel=0.01)


@pytest.mark.parametrize(("ranks", "pass_tokens"), [(1, 1), (2, 10_000), (3, 20), (6, 10_000)])
def test_the_gradient_is_the_same_however_a_batch_is_split(family_model, tmp_path, ranks, pass_tokens):
    model = family_model("marian")
    network, collator = load_network(model), collator_for(model, tmp_path, [corpus_of(PAIRS, tmp_path, "real")])

    def mean_gradient(count, tokens):
        total = 0
        for index in range(count):
            collator.ranks = Ranks(index, count)
            for batch in collator.passes(Step(np.arange(4), False), 0, tokens):
                total += summed_loss(network, network, batch, 0.0, torch.float32) * batch["scale"] / count
        return gradient(network, total)

    assert torch.allclose(mean_gradient(ranks, pass_tokens), mean_gradient(1, 10_000), atol=1e-5)


@pytest.mark.parametrize("family", ["marian", "t5", "mbart25"])
def test_noise_and_the_tag_touch_only_the_text_of_a_synthetic_source(family_model, family, tmp_path):
    save_extended(family_model(family), Additions(), [TAG, FILLER], tmp_path / "model")
    model = family_model(family).trained_into(tmp_path / "model", "model")
    tokenizer, many = (
        model.tokenizer,
        pa.table({"row_id": range(20), "en": TEXT[:1] * 20, "de": [TEXT[3] + " ein" * n for n in range(20)]}),
    )
    corpora = [
        corpus_of(many, tmp_path, "real"),
        corpus_of(many, tmp_path, "synthetic", noise=True, tag=True),
        corpus_of(many, tmp_path, "empty"),
    ]
    examples = collator_for(model, tmp_path, corpora).examples
    real, synthetic, empty = (
        [[side.tolist() for side in examples.ids(np.array([row]))] for row in span]
        for span in (range(20), range(20, 40), range(40, 60))
    )

    assert all(source == tokenizer.frame(tokenizer.encode_sources(TEXT[:1])[0]) for source, _ in real)
    assert [target for _, target in synthetic + empty] == [target for _, target in real] * 2
    assert all(source == tokenizer.frame([tokenizer.source_pieces[FILLER]]) for source, _ in empty)
    inner = [source[len(tokenizer.head) + 1 : -len(tokenizer.tail)] for source, _ in synthetic]
    assert [source for source, _ in synthetic] == [tokenizer.frame(ids, tagged=True) for ids in inner]
    assert len(set(map(tuple, inner))) > 10


def test_quick_dropout_drops_its_share_keeps_the_mean_and_follows_its_seed():
    def dropped(seed, training=True):
        with QuickDropout(seed):
            return torch.nn.Dropout(0.2).train(training)(torch.ones(333, 301))

    assert (dropped(1) == 0).float().mean() == pytest.approx(0.2, abs=0.005)
    assert set(dropped(1).unique().tolist()) == {0, 1.25}
    assert torch.equal(dropped(1), dropped(1)) and not torch.equal(dropped(1), dropped(2))
    assert dropped(1, training=False).eq(1).all()
