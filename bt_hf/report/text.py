"""Text and figures as the page shows them."""

import re
from difflib import SequenceMatcher

from bt_hf.recipe import languages

_LONGEST = 500  # characters
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")
_RIGHT_TO_LEFT = {"Adlm", "Arab", "Aran", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"}


def excerpt(text: str) -> str:
    return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text[:_LONGEST]) + ("…" if len(text) > _LONGEST else "")


def isolated(name: str) -> str:
    """Keeps a right-to-left name from reordering the figures beside it."""
    return name if name.isascii() else f"\N{FIRST STRONG ISOLATE}{name}\N{POP DIRECTIONAL ISOLATE}"


def language_attributes(code: str) -> dict[str, str]:
    """`auto` alone would misplace an Arabic sentence that opens with a Latin name."""
    direction = "rtl" if languages.script(code) in _RIGHT_TO_LEFT else "auto"
    return {"lang": str(languages.parse(code) or "und"), "dir": direction}


def marked(text: str, other: str, language: str) -> list[tuple[str, bool]]:
    """The text in stretches, each with whether it differs from the other text."""
    unit = r"(?s)[A-Za-z0-9]+|." if languages.written_without_spaces(language) else r"\S+\s*|\s+"
    ours, theirs = (re.findall(unit, excerpt(side)) for side in (text, other))
    matcher = SequenceMatcher(None, [*map(str.strip, ours)], [*map(str.strip, theirs)], autojunk=False)
    return [("".join(ours[start:end]), tag != "equal") for tag, start, end, *_ in matcher.get_opcodes() if end > start]


def signed(gain: float) -> str:
    return f"{gain:+z.1f}".replace("-", "\N{MINUS SIGN}")


def share(part: float, whole: float) -> str:
    return "<0.1%" if 0 < part < whole / 1000 else f"{part / (whole or 1):.1%}"


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
