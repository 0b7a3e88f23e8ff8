"""One training without a run around it."""

from bt_hf.corpus.shards import Origin, Text, write_shard
from bt_hf.models.vocabulary import Additions, save_extended
from bt_hf.ranks import Ranks
from bt_hf.recipe import Recipe
from bt_hf.training.encoding import PairEncoder
from bt_hf.training.examples import Corpus, Examples
from bt_hf.training.fitting import Folders, train
from bt_hf.training.plan import make_plan


def text_of(table, folder):
    return Text((write_shard(table, folder / "shards", Origin()),))


def corpus_of(table, folder, origin="real", **options):
    return Corpus(text_of(table, folder), origin, **options)


def recipe_with(**train):
    return Recipe(source="xx", target="yy", output="run", data={"bitext": "b", "monolingual": {"yy": "m"}}, train=train)


def examples_of(model, corpora, folder):
    encoders = (PairEncoder(model, c.origin == "empty", c.tag, 1 if c.noise else None) for c in corpora)
    return Examples(
        corpora, [text_of(encode(c.pairs.shards[0]), folder) for encode, c in zip(encoders, corpora, strict=True)]
    )


def fit(model, folder, corpora, evaluate=None, ranks=None, **settings):
    """Train into `folder/model`."""
    if tokens := [token for corpus in corpora for token in corpus.reserved_tokens]:
        save_extended(model, Additions(), list(dict.fromkeys(tokens)), folder / "extended")
        model = model.trained_into(folder / "extended", model.name)
    examples = examples_of(model, corpora, folder)
    plan = make_plan(recipe_with(**settings), "round", model, 1, "none", examples.sizes)
    return train(
        model,
        examples,
        plan,
        1,
        evaluate,
        Folders(folder / "work", folder / "model", folder / "logs"),
        ranks or Ranks(),
    )
