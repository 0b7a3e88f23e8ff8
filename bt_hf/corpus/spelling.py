"""Single characters, as a log or a card shows them."""

import unicodedata
from collections.abc import Sequence

_MOST_SHOWN = 200


def characters_in_words(characters: Sequence[str]) -> str:
    """One that cannot be seen by itself is given by its code point."""
    shown = [f"U+{ord(one):04X}" if unicodedata.category(one)[0] in "CMZ" else one for one in characters[:_MOST_SHOWN]]
    more = len(characters) - len(shown)
    return " ".join(shown) + (f" and {more:,} more" if more else "")
