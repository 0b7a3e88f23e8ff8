"""Language identification that would rather abstain than drop good text."""

from collections.abc import Sequence
from functools import cache

import numpy as np
lazy from py3langid.langid import MODEL_FILE, LanguageIdentifier

from bt_hf.recipe import languages as codes

MIN_BYTES = 30  # shorter lines are often a name or a loanword
_MARGIN = 3.0  # in log-odds over the root of the length, which is how py3langid calibrates its scores
_SCREENED_BYTES = 96
_JUDGED_CHARACTERS = 1000
_BLOCK = 1024  # lines whose scores fit in the processor's cache

# Languages that py3langid takes for one another.
_RELATIVES = [
    "af nl fy", "ar ary arz", "as bn", "az tr crh tk", "ba tt", "bg mk", "bs hr sr sl", "ca oc", "cs sk",
    "da no nn sv", "de lb", "dz bo", "el grc", "en pcm", "es an ext gl", "fa uzs", "fo is", "fr wa",
    "ga gd", "gcf gcr ht", "gl pt", "he hbo", "hi mr ne sa gom", "id ms jv ace", "it lij vec", "kk ky",
    "ku sdh", "lv ltg", "nso st", "tl bcl", "uz uzs", "xh zu", "zh wuu yue",
]  # fmt: skip
_OTHER_SCRIPTS = {"sr": ("Latn",), "uz": ("Cyrl",), "zh": ("Hant",), "yue": ("Hans",)}


class Identifier:
    """py3langid's model, with a batched first pass that spares most lines its Python loop over bytes."""

    def __init__(self) -> None:
        self._model = model = LanguageIdentifier.from_model_file(MODEL_FILE)
        self._label_languages = {label: codes.base(label) for label in model.nb_classes}
        self._languages = np.array([self._label_languages[label] for label in model.nb_classes])
        self._next_state = np.asarray(model.tk_nextmove)
        self._state_offset = np.asarray(model.tk_row, np.int64) << 8
        # Each state's cost in each language, in a byte. The last row serves the states with no feature.
        costs = np.clip(model.nb_ptc.astype(np.float32) * -16, 0, 255).round().astype(np.uint8)
        self._costs = np.vstack([costs, np.zeros_like(costs[:1])])[model.tk_output]

    def knows(self, code: str) -> bool:
        language = codes.base(code)
        scripts = (codes.script(language), *_OTHER_SCRIPTS.get(language, ()))
        return language in self._languages and codes.script(code) in scripts

    def scores(self, text: str) -> dict[str, float]:
        """How well each language fits, on a scale that does not depend on the text's length."""
        text = text[:_JUDGED_CHARACTERS].lower() if text.istitle() else text[:_JUDGED_CHARACTERS]
        scale = max(len(text.encode()), 1) ** -0.5
        ranked = reversed(self._model.rank(text))
        return {self._label_languages[label]: score * scale for label, score in ranked}

    def foreign_language(self, text: str, code: str) -> str | None:
        """The language that a text is clearly in, unless that is `code` or a close relative."""
        scores = self.scores(text)
        best = max(scores, key=scores.__getitem__)
        own = max(scores.get(language, -np.inf) for language in _with_relatives(code))
        return best if scores[best] - own > _MARGIN else None

    def are_foreign(self, texts: Sequence[str], code: str) -> np.ndarray:
        foreign = np.zeros(len(texts), bool)
        if not self.knows(code):
            return foreign
        heads = np.array([text[:_SCREENED_BYTES].encode() for text in texts], f"S{_SCREENED_BYTES}")
        accepted = np.isin(self._languages, _with_relatives(code))
        judged = np.flatnonzero(np.strings.str_len(heads) >= MIN_BYTES)
        for start in range(0, len(judged), _BLOCK):
            rows = judged[start : start + _BLOCK]
            for row in rows[~accepted[self._likeliest(heads[rows])]]:
                foreign[row] = self.foreign_language(texts[row], code) is not None
        return foreign

    def _likeliest(self, heads: np.ndarray) -> np.ndarray:
        """Walk the model's automaton over all the lines at once, a byte at a time."""
        states = np.zeros(len(heads), np.int64)
        costs = np.zeros((len(heads), len(self._languages)), np.uint16)
        for column in heads.view(np.uint8).reshape(len(heads), -1).T:
            states = self._next_state.take(self._state_offset.take(states) + column)
            costs += self._costs.take(states, axis=0)
        return costs.argmin(axis=1)


@cache
def identifier() -> Identifier:
    return Identifier()


def can_identify(code: str) -> bool:
    return is_natural(code) and identifier().knows(code)


def is_natural(code: str) -> bool:
    """False for invented languages: unknown codes, and ISO 639's range for private use."""
    language = codes.base(code)
    return codes.parse(code) is not None and not (len(language) == 3 and "qaa" <= language <= "qtz")


@cache
def _with_relatives(code: str) -> list[str]:
    groups = [[codes.base(member) for member in group.split()] for group in _RELATIVES]
    language = codes.base(code)
    return [language, *(member for group in groups if language in group for member in group)]
