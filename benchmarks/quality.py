"""The runs and studies behind the quality figures: python -m benchmarks.quality OUTPUT [NAME ...]

Each keeps its folder in OUTPUT, so it can be stopped and started again, and its report can be read.
"""

import argparse
import gzip
import logging
import random
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import bt_hf
from benchmarks.measuring import lines_of, shared
from bt_hf.cli import display


def captions(name: str) -> str:
    return str(shared(f"data/captions/{name}"))


def captions_recipe(output: Path, data: dict | None = None, **settings: object) -> bt_hf.Recipe:
    usual = {
        "monolingual": {"de": captions("mono.de.gz")},
        "bitext": captions("bitext"),
        "dev": captions("dev"),
        "test": captions("test"),
    }
    forward, backward = (str(shared(f"models/captions-{pair}")) for pair in ("en-de", "de-en"))
    given = {"source": "en", "target": "de", "forward": forward, "backward": backward} | settings
    return bt_hf.Recipe(output=output, data=usual | (data or {}), **given)


def summary_of(recipe: bt_hf.Recipe) -> str:
    return display.summary(bt_hf.run(recipe))


def dual_rounds(output: Path, **settings: object) -> str:
    both = {language: captions(f"mono.{language}.gz") for language in ("de", "en")}
    return summary_of(captions_recipe(output / "dual-rounds", {"monolingual": both}, **settings))


def two_rounds(output: Path) -> str:
    return dual_rounds(output, rounds=2, control=True)


def three_rounds(output: Path) -> str:
    return dual_rounds(output, rounds=3)


def control(output: Path) -> str:
    return summary_of(captions_recipe(output / "one-round", generate={"max_sentences": 30_000}, control=True))


def written(folder: Path, texts: dict[str, Sequence[str]]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in texts.items():
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder


def czech_recipe(output: Path, **settings: object) -> bt_hf.Recipe:
    """2,000 pairs and 19,000 lines."""
    data = {name: str(shared(f"data/czech/{name}")) for name in ("bitext", "dev", "test")}
    data["monolingual"] = {"cs": str(shared("data/czech/mono.cs.gz"))}
    return captions_recipe(output, data, target="cs", **settings)


def czech(output: Path) -> str:
    return summary_of(czech_recipe(output / "czech", new_languages=["cs"]))


def czech_from_scratch(output: Path) -> str:
    return summary_of(czech_recipe(output / "czech-from-scratch", forward="scratch", backward="scratch"))


def tatoeba_corpus(folder: Path, sizes: dict[str, int]) -> Path:
    """Random pairs, in parts of those names and sizes."""
    text = gzip.decompress(next(shared("data/tatoeba").glob("*.gz")).read_bytes()).decode()
    rows = iter(random.Random(0).sample([line.split("\t") for line in text.splitlines()], sum(sizes.values())))
    parts = {name: list(islice(rows, size)) for name, size in sizes.items()}
    texts = {
        f"{name}.{language}": [row[side] for row in part]
        for name, part in parts.items()
        for side, language in enumerate(("en", "de"))
    }
    return written(folder, texts)


def tatoeba(output: Path) -> str:
    """The captions model moves to another domain, and is scored on its own too."""
    corpus = tatoeba_corpus(output / "tatoeba-corpus", {"bitext": 4_000, "mono": 4_000, "dev": 1_000, "test": 1_000})
    data = {name: str(corpus / name) for name in ("bitext", "dev")}
    data["monolingual"] = {"de": str(corpus / "mono.de")}
    data["test"] = {"tatoeba": str(corpus / "test"), "captions": captions("test")}
    recipes = (captions_recipe(output / "tatoeba", data, train={"specialist": alone}) for alone in (True, False))
    return "\n\n".join(map(summary_of, recipes))


def over_three_seeds(output: Path, lines: int, search: str | None = None, **data: object) -> str:
    generate = {"max_sentences": lines, "search": search}
    recipes = (captions_recipe(output, data, generate=generate, seed=seed) for seed in (1, 2, 3))
    return "\n\n".join(map(summary_of, recipes))


def one_round(output: Path) -> str:
    return over_three_seeds(output / "one-round", 30_000)


def beam_search(output: Path) -> str:
    summaries = [medical(output, generate={"search": search}, train={"epochs": 1}) for search in ("greedy", "beam")]
    return "\n\n".join([over_three_seeds(output / "one-round", 30_000, "beam"), *summaries])


def without_dev(output: Path) -> str:
    """The starting model was trained on this bitext, so pairs held out of it would flatter that model."""
    return over_three_seeds(output / "without-dev", 30_000, dev=[])


def monolingual_alone(output: Path) -> str:
    return over_three_seeds(output / "alone-30000", 30_000, dev=[], bitext=[])


def little_monolingual_alone(output: Path) -> str:
    return over_three_seeds(output / "alone-1500", 1_500, dev=[], bitext=[])


def human_server(output: Path) -> str:
    """The same German, put into English by the captions model and by a server that knows its human translation."""
    from tests.prompting.stand_in import StandIn

    english, german = (
        lines_of(shared(f"data/captions/rest.{code}")) + lines_of(shared(f"data/captions/dev.{code}"))
        for code in ("en", "de")
    )
    data = {"monolingual": {"de": captions("rest.de")}}
    summaries = [summary_of(captions_recipe(output / "server", data, clean={"split_sentences": False}))]
    with StandIn(dict(zip(german, english, strict=True))) as server:
        settings = {"backward": server.settings(), "clean": {"split_sentences": False}}
        summaries.append(summary_of(captions_recipe(output / "server", data, **settings)))
    return "\n\n".join(summaries)


def medical(output: Path, **changes: object) -> str:
    """Random pairs of the training set are the bitext, and the French of others is the monolingual text."""
    sides = (gzip.decompress(shared(f"data/medical/train.{side}.gz").read_bytes()).decode() for side in ("en", "fr"))
    pairs = [pair for pair in zip(*(side.split("\n") for side in sides), strict=True) if all(map(str.strip, pair))]
    english, french = zip(*random.Random(0).sample(pairs, 3_000), strict=True)
    texts = {"bitext.en": english[:500], "bitext.fr": french[:500], "mono.fr": french[500:]}
    texts |= {f"news.{side}": lines_of(shared(f"data/news/newstest2014-enfr.{side}"))[::6] for side in ("en", "fr")}
    corpus = written(output / "medical-corpus", texts)
    data = {
        "monolingual": {"fr": str(corpus / "mono.fr")},
        "bitext": str(corpus / "bitext"),
        "dev": str(shared("data/medical/dev")),
        "test": {"medical": str(shared("data/medical/test")), "news": str(corpus / "news")},
    }
    settings = {"forward": "google-t5/t5-small", "backward": "google/flan-t5-small"} | changes
    return summary_of(bt_hf.Recipe(source="en", target="fr", output=output / "medical", data=data, **settings))


def methods(output: Path) -> str:
    settings = {"train": {"max_steps": 600, "check_every": 200}, "study": {"seeds": 3}}
    recipe = czech_recipe(output / "methods", new_languages=["cs"], **settings)
    return display.study(bt_hf.study("methods", recipe))


def resources(output: Path) -> str:
    recipe = captions_recipe(
        output / "resources",
        generate={"max_sentences": 10_000},
        scratch={"max_steps": 1_200},
        train={"max_steps": 500, "check_every": 125},
        study={"sizes": [1_000, 3_000, 10_000]},
    )
    return display.study(bt_hf.study("resources", recipe))


def real_vs_synthetic(output: Path) -> str:
    """The captions backward model can translate nothing but captions, so a general one takes its place."""
    other = tatoeba_corpus(output / "other-domain", {"mono": 7_000, "dev": 1_000})
    recipe = captions_recipe(
        output / "real-vs-synthetic",
        {"bitext": [captions("bitext"), captions("rest")], "monolingual": {"de": str(other / "mono.de")}, "test": {}},
        backward="google/flan-t5-small",
        train={"max_steps": 500, "check_every": 250},
        study={"other_dev": str(other / "dev"), "amounts": [2_000, 6_000]},
    )
    return display.study(bt_hf.study("real-vs-synthetic", recipe))


RUNS = [two_rounds, three_rounds, control, one_round, without_dev, monolingual_alone, little_monolingual_alone]
RUNS += [human_server, medical, beam_search, tatoeba, czech, czech_from_scratch]
WORK = {work.__name__: work for work in (*RUNS, methods, resources, real_vs_synthetic)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Any of {', '.join(WORK)}. Default: all.")
    given = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("bt_hf").setLevel(logging.INFO)
    for name in given.names or WORK:
        started = time.perf_counter()
        print(f"\n## {name}\n\n{WORK[name](given.output.absolute())}", flush=True)
        print(f"\n{(time.perf_counter() - started) / 60:.0f} min", flush=True)
