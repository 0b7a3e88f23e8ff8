"""How many pairs `bt-hf clean` keeps of real corpora, and how many wrong pairs once they are misaligned.

BT_HF_SHARED=... python -m benchmarks.misalignment
"""

import io
import random
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import bt_hf
from benchmarks.measuring import heading, row, shared
from bt_hf.corpus import read_whole
from bt_hf.errors import CorpusError
from bt_hf.recipe import Source

Pairs = list[tuple[str, str]]

CORPORA = {
    "News": ("news/newstest20??", "de"),
    "Captions": ("captions/bitext", "de"),
    "Medline": ("medical/train", "fr"),
    "Tatoeba, as published: sorted by length": ("tatoeba/en-de.tsv.gz", "de"),
    "NTREX, Arabic": ("scripts/ntrex", "ar"),
    "NTREX, Chinese": ("scripts/ntrex", "zh"),
    "NTREX, Japanese": ("scripts/ntrex", "ja"),
    "NTREX, Thai": ("scripts/ntrex", "th"),
}
STRETCH, STRETCH_EVERY = 300, 3000


def corpora() -> Iterator[tuple[str, Pairs, str]]:
    for name, (path, language) in CORPORA.items():
        table = read_whole([Source(path=str(shared("data") / path))], ["en", language])
        pairs = list(zip(*table.to_pydict().values(), strict=True))
        yield name, pairs, language
        if name in ("News", "Captions"):
            yield f"{name}, sorted by length", sorted(pairs, key=lambda pair: len(pair[0])), language
            yield f"{name}, sorted by alphabet", sorted(pairs), language
        if name.startswith("Tatoeba"):
            yield "Tatoeba, the 10,000 shortest", pairs[:10_000], language


def misalign(pairs: Pairs, stretches: list[range], shift: int | None) -> Pairs:
    """Shift the targets within each stretch, or else shuffle them."""
    targets, rng = [target for _, target in pairs], random.Random(1)
    for stretch in stretches:
        part = targets[stretch.start : stretch.stop]
        targets[stretch.start : stretch.stop] = part[shift:] + part[:shift] if shift else rng.sample(part, len(part))
    return [(source, target) for (source, _), target in zip(pairs, targets, strict=True)]


def kept(pairs: Pairs, language: str) -> set[tuple[str, ...]] | None:
    """None if the corpus is refused as misaligned."""
    with TemporaryDirectory() as folder:
        for side, code in enumerate(("en", language)):
            Path(folder, f"corpus.{code}").write_text("".join(f"{pair[side]}\n" for pair in pairs), encoding="utf-8")
        try:
            bt_hf.clean(Path(folder, "corpus"), "en", language, output=(output := io.BytesIO()))
        except CorpusError as error:
            if "misaligned" not in str(error):
                raise
            return None
    return {tuple(line.split("\t")) for line in output.getvalue().decode().split("\n")}


def share_kept(among: set[tuple[str, str]], pairs: Pairs, language: str) -> str:
    survivors = kept(pairs, language)
    return "refused" if survivors is None else f"{len(among & survivors) / len(among):.1%}"


def main() -> None:
    heading("Corpus", "Untouched", "Shuffled", "Last third shifted", "Stretches shuffled", "Stretches shifted")
    for name, pairs, language in corpora():
        count, right = len(pairs), set(pairs)
        length = min(STRETCH, count // 3)
        stretches = [range(start, start + length) for start in range(length, count - length, STRETCH_EVERY)]
        faults = [([range(count)], None), ([range(count * 2 // 3, count)], 1), (stretches, None), (stretches, 1)]
        damaged = (misalign(pairs, *fault) for fault in faults)
        row(name, share_kept(right, pairs, language), *(share_kept(set(d) - right, d, language) for d in damaged))


if __name__ == "__main__":
    main()
