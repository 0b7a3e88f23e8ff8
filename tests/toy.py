"""A toy task that a tiny Marian learns in seconds: `xx` to `yy`, word for word."""

import random
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from bt_hf.models import Model, scratch
from bt_hf.recipe import to_yaml
from tests.fitting import corpus_of, fit

XX = [f"{first}a{second}o" for first in "bdfgk" for second in "lmnr"]
YY = [f"{first}i{second}u" for first in "pstvz" for second in "chjw"]
WORDS = dict(zip(XX, YY, strict=True))
KNOWN = XX[:14]  # the words that the weak models and the bitext have

SIZE = replace(scratch.SIZES["tiny"], width=48, feed_forward=96, encoder_layers=1, decoder_layers=1, dropout=0.05)


def pairs(count, seed, words=XX):
    rng = random.Random(seed)
    sentences = {}
    while len(sentences) < count:
        sentence = rng.sample(words, rng.randint(4, 7))
        sentences[" ".join(sentence)] = " ".join(WORDS[word] for word in sentence)
    return pa.table({"row_id": range(count), "xx": list(sentences), "yy": list(sentences.values())})


@dataclass(frozen=True)
class Toy:
    """Corpora, and two models a direction: `xx-yy` and `yy-xx` know every word, `weak-*` only some."""

    folder: Path

    def model(self, name):
        source, target = name.split("-")[-2:]
        return Model.open(name, self.folder / name, source, target)

    def lines(self, name):
        return (self.folder / name).read_text().splitlines()

    def recipe(self, folder, **changes):
        """Write a recipe whose round lifts `weak-xx-yy` by many BLEU points. Its output is `folder/run`."""
        recipe = {
            "source": "xx",
            "target": "yy",
            "output": "run",
            "forward": str(self.folder / "weak-xx-yy"),
            "backward": str(self.folder / "yy-xx"),
            "data": {
                "monolingual": {"yy": str(self.folder / "mono.yy")},
                "bitext": str(self.folder / "bitext"),
                "dev": str(self.folder / "dev"),
                "test": {"toy": str(self.folder / "test")},
            },
            "train": {
                "max_steps": 80,
                "check_every": 40,
                "batch_tokens": 256,
                "learning_rate": 5e-3,
                "specialist": True,
            },
        }
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "toy.yaml").write_text(to_yaml(recipe | changes))
        return folder / "toy.yaml"


def build(folder):
    folder.mkdir(parents=True)
    corpora = {"bitext": pairs(200, 1, KNOWN), "dev": pairs(40, 2), "test": pairs(60, 3), "more": pairs(300, 10)}
    for language, seed in (("xx", 4), ("yy", 5)):
        for name, table in (corpora | {"mono": pairs(600, seed)}).items():
            (folder / f"{name}.{language}").write_text("\n".join(table[language].to_pylist()) + "\n")
    settings = {"max_steps": 400, "batch_tokens": 384, "learning_rate": 8e-3, "check_every": 400, "precision": "fp32"}
    for source, target in (("xx", "yy"), ("yy", "xx")):
        name, work = f"{source}-{target}", folder / "work"
        untrained = work / f"new-{name}"
        scratch.save_new_model(pairs(2000, 6), source, target, SIZE, 64, 1, untrained)
        new = Model.open(name, untrained, source, target)
        for label, words in ((name, XX), (f"weak-{name}", KNOWN)):
            fit(new, work / label, [corpus_of(pairs(3000, 7, words), work)], **settings)
            (work / label / "model").rename(folder / label)
