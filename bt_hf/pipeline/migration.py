"""Opening an output folder of format 1. It is read as it is, and is rewritten by the first command that locks it."""

from pathlib import Path
from typing import Any

lazy import pyarrow as pa

from bt_hf.evaluation.scores import BLEU, CHRF
from bt_hf.files import digests_under, read_json, write_json, write_lines
from bt_hf.pipeline.delivery import with_translations_in
from bt_hf.pipeline.layout import (
    BACKWARD_FOLDER,
    CORPUS_FOLDER,
    FORMAT,
    FORWARD_FOLDER,
    RESULTS_FILE,
    STUDIES,
    TRANSLATIONS,
)
from bt_hf.pipeline.manifest import Manifest
from bt_hf.pipeline.results import DEV, Results
from bt_hf.recipe import GenerateSettings
lazy from bt_hf.corpus import spread
lazy from bt_hf.corpus.shards import open_arrow
lazy from bt_hf.models.model import own_files

Tree = dict[str, Any]
_SAMPLES = 6


def upgraded(tree: Tree, output: Path, write_texts: bool = False) -> Tree:
    """The results of a run, a study or `generate`, in today's format."""
    if tree["format"] == FORMAT:
        return tree
    tree = tree | {"format": FORMAT, "timings": [_timing(timing) for timing in tree["timings"]]}
    if "variants" in tree:
        for variant in tree["variants"].values():
            variant["runs"] = [upgraded(run, output, write_texts) for run in variant["runs"]]
        return tree
    for corpus in tree["corpora"]:
        pairs = corpus.pop("pairs")
        corpus |= {"digest": Path(pairs).parent.name, "samples": _samples(output / pairs, corpus)}
        corpus["search"] = GenerateSettings(**tree["generate"]).chosen_search
    sets = tree.pop("sets", {})
    for direction in filter(None, map(tree.get, ("forward", "backward"))):
        _upgrade_direction(direction, sets, output, write_texts)
    return tree


def migrate(output: Path, manifest: Manifest) -> None:
    """Each step can be repeated after a kill. The manifest goes last."""
    for file in [output / RESULTS_FILE, *output.glob(f"{STUDIES}/*/{RESULTS_FILE}")]:
        try:
            tree = upgraded(read_json(file), output, write_texts=True)
        except FileNotFoundError, ValueError:  # the next launch writes it anew
            continue
        if file.parent == output and "forward" in tree:
            tree = with_translations_in(Results.model_validate(tree), output, output).model_dump(mode="json")
        write_json(file, tree)
    manifest.format, manifest.has_old_stages = FORMAT, True
    manifest.written = digests_under(output, _delivered_files(output, manifest))
    manifest.save(output)


def _delivered_files(output: Path, manifest: Manifest) -> list[Path]:
    """Format 1 kept no list. The cards are left out, as they may have been edited."""
    if manifest.command == "generate":
        return list(output.glob("*-round1/train-?????.parquet"))
    models = [file for name in (FORWARD_FOLDER, BACKWARD_FOLDER) for file in own_files(output / name)]
    return [
        *models,
        *output.glob(f"{CORPUS_FOLDER}/*-round*/train-?????.parquet"),
        *output.glob(f"{TRANSLATIONS}/*/*/*.txt"),
    ]


def _timing(timing: Tree) -> Tree:
    """A set's name was part of two kinds of title, and a report must be able to hide it."""
    verb, _, rest = timing["stage"].partition(" ")
    if verb == "Reading":
        return timing | {"stage": verb, "set_name": rest}
    if verb == "Translating":
        name, _, how = rest.rpartition(" with ")
        return timing | {"stage": f"{verb} with {how}", "set_name": name}
    return timing


def _upgrade_direction(direction: Tree, sets: dict[str, str], output: Path, write_texts: bool) -> None:
    def as_text(arrow: str, column: str) -> str:
        path = f"{arrow.removesuffix('.arrow')}.{column}.txt"
        if write_texts and (table := _table(output / arrow)) is not None:
            write_lines(output / path, table[column].to_pylist())
        return path

    direction["evidence"] = "none" if DEV not in sets else "held out" if "/split-" in sets[DEV] else "given"
    direction["sets"] = {
        name: {
            "source": as_text(sets[name], direction["source"]),
            "reference": as_text(sets[name], direction["target"]),
        }
        for name in direction["translations"]
    }
    for by_system in direction["translations"].values():
        by_system.update({system: as_text(arrow, "translation") for system, arrow in by_system.items()})
    for training in direction["trainings"].values():
        if too_long := training.pop("too_long"):
            training["dropped"] = {"too long": too_long}
        for check in training["checks"]:
            if check[BLEU] is not None:
                points = {metric: check[metric] for metric in (BLEU, CHRF)}
                check["dev"] = {"metric": BLEU, "points": points} | {k: check[k] for k in ("general_bleu", "allowed")}


def _samples(file: Path, corpus: Tree) -> list[Tree]:
    table = _table(file)
    return [] if table is None else spread(table.select([corpus["source"], corpus["target"]]), _SAMPLES).to_pylist()


def _table(file: Path) -> Any:
    """None if its stage has been deleted or damaged."""
    try:
        return open_arrow(file)
    except OSError, pa.ArrowInvalid:
        return None
