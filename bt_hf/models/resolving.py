"""From a model's name to its files."""

import logging
from collections.abc import Callable, Container, Sequence
from pathlib import Path

from bt_hf import remote
from bt_hf.errors import ModelError
from bt_hf.models.model import CONFIG_PATTERNS, TOKENIZER_PATTERNS, WEIGHT_PATTERNS, Model, weight_files
from bt_hf.models.soundness import require_sound_vocabulary, require_sound_weights
from bt_hf.recipe import languages

log = logging.getLogger(__name__)

Pin = Callable[[str, remote.RepoKind], str]


def resolve_model(
    name: str | None,
    source: str,
    target: str,
    prefix: str | None = None,
    pin: Pin = remote.pin,
    known: Container[str] = (),
    new_languages: Sequence[str] = (),
) -> Model:
    """Open a folder or a Hub id, or with no name the pair's OPUS-MT model. `known` names are pinned already."""
    if name and (folder := local_folder(name)):
        model = Model.open(name, folder, source, target, prefix, new_languages)
    else:
        pinned = pin(name, "model") if name else _opus_mt(source, target, pin, known)
        # The small files come first, so that a wrong direction is refused before the weights download.
        folder = remote.download(pinned, "model", [*CONFIG_PATTERNS, *TOKENIZER_PATTERNS, "README.md"])
        model = Model.open(pinned, folder, source, target, prefix, new_languages)
        download_weights(pinned, folder)
    require_sound_vocabulary(model)
    require_sound_weights(model)
    return model


def local_folder(name: str) -> Path | None:
    """None for a name that may be a Hub id."""
    if Path(name).is_dir():
        return Path(name).absolute()
    if name.startswith((".", "/", "~")) or name.partition("@")[0].count("/") > 1:
        raise ModelError(f"There is no model folder {name}. Give a folder, or a Hub id such as OWNER/NAME.")
    return None


def download_weights(pinned: str, folder: Path) -> None:
    for pattern in WEIGHT_PATTERNS:
        if not weight_files(folder):
            log.info("Downloading %s", pinned)
        remote.download(pinned, "model", [pattern])
        if weight_files(folder):
            break


def _opus_mt(source: str, target: str, pin: Pin, known: Container[str]) -> str:
    # As the user spells them first: OPUS has `tl`, which the standard has since renamed `fil`.
    pairs = dict.fromkeys([f"{source}-{target}", f"{languages.base(source)}-{languages.base(target)}"])
    names = [f"Helsinki-NLP/opus-mt-{size}{pair}" for pair in pairs for size in ("", "tc-big-")]
    for name in sorted(names, key=lambda name: name not in known):
        try:
            return pin(name, "model")
        except remote.MissingRepoError:
            continue
    raise ModelError(
        f"There is no OPUS-MT model for {source} to {target} (tried {' and '.join(names)}). Name a model: "
        "https://huggingface.co/Helsinki-NLP has some for whole language families, and "
        "facebook/nllb-200-distilled-600M covers 200 languages. A recipe can also teach a model of another pair, "
        "with `new_languages`, or train one, with `scratch`."
    )
