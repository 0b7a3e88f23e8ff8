"""What to do about characters that a model would lose: respell their word, or copy it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator

import regex

from bt_hf.decoding.alignment import WORD_CHARACTER
from bt_hf.models import Tokenizer
from bt_hf.recipe.languages import base

_WORD_OR_CHARACTER = regex.compile(rf"{WORD_CHARACTER}+|\X")
# Unlike punctuation, a sign means the same in every language. µ is a letter only in name.
_SIGN = regex.compile(r"(?!\p{East_Asian_Width=Fullwidth})[\p{S}\p{No}#%&*/@\[\\\]_{}§¶†‡‰′″µ]")
# The number or short unit that a sign belongs to: £35, ≤ 25, °C, km/h. The model must see 1,500, to write 1.500.
_NUMBER = r"(?<![\w.,]|\d\s)[0-9]{1,20}(?![.,\s]?\d)"
_UNIT = r"(?<!\p{L}|\p{L}{3}[^\w\s])[A-Za-z]{1,2}(?!\p{L}|[^\w\s]\p{L}{3})"
_QUANTITY_BEFORE = regex.compile(rf"{_NUMBER} ?|{_UNIT}", regex.REVERSE)
_QUANTITY_AFTER = regex.compile(rf" ?{_NUMBER}\b|{_UNIT}")
_PLAIN_PUNCTUATION = {
    **dict.fromkeys("“”„‟«»「」『』", '"'),
    **dict.fromkeys("‘’‚‹›ʼ", "'"),
    **dict.fromkeys("‐‑‒–—―", "-"),
    **dict.fromkeys("¿¡", ""),
    "…": "...",
}
_CAPITALS_OF_NOUNS = {"de": "ÄÖÜ", "lb": "ÄÉËÖÜ"}  # the languages in which every noun has one
_ACRONYM_LENGTHS = range(2, 5)


def is_lost(tokenizer: Tokenizer, character: str) -> bool:
    """Letters and punctuation are translated, so it is enough to read them. A sign must also come out unchanged."""
    if _SIGN.match(character):
        return tokenizer.cannot_copy(character)
    if tokenizer.read_as(character) is None:
        return True
    if character not in tokenizer.rare_characters:
        return False
    # A letter that has no plainer form and marks no name is better read poorly than left untranslated with its word.
    return (
        not character.isalpha() or character.isupper() or (character.islower() and _unaccented(character) != character)
    )


def _unaccented(character: str) -> str:
    return "".join(part for part in unicodedata.normalize("NFD", character) if not unicodedata.combining(part))


class Unreadable:
    """The characters of some texts that a translator would lose."""

    def __init__(self, texts: Iterable[str], language: str, would_lose: Callable[[str], bool]) -> None:
        self._would_lose, self._language = would_lose, base(language)
        lost = "".join(sorted(filter(would_lose, set("".join(texts)))))
        self._pattern = re.compile(f"[{re.escape(lost)}]") if lost else None

    def occurs_in(self, text: str) -> bool:
        return bool(self._pattern and self._pattern.search(text))

    def to_copy(self, sentence: str) -> Iterator[tuple[int, int]]:
        """The start and end of each name, unit and sign that has no spelling that the model can read."""
        for match, respelling in self._words(sentence):
            start, end = match.span()
            if respelling is not None:
                continue
            if _SIGN.match(match[0]):
                before, after = _QUANTITY_BEFORE.match(sentence, 0, start), _QUANTITY_AFTER.match(sentence, end)
                start, end = before.start() if before else start, after.end() if after else end
            yield start, end

    def to_respell(self, sentence: str) -> Iterator[tuple[int, int, str]]:
        """The start, end and readable spelling of each ordinary word and punctuation mark."""
        for match, respelling in self._words(sentence):
            if respelling is not None:
                yield match.start(), match.end(), respelling

    def _words(self, sentence: str) -> Iterator[tuple[regex.Match[str], str | None]]:
        if not self.occurs_in(sentence):
            return
        is_first = True
        for match in _WORD_OR_CHARACTER.finditer(sentence):
            if self.occurs_in(match[0]):
                spellings = self._spellings(match[0], is_first, sentence.isupper())
                yield match, next((word for word in spellings if not any(map(self._would_lose, word))), None)
            is_first = is_first and not match[0].isalpha()

    def _spellings(self, word: str, is_first: bool, is_all_capitals: bool) -> Iterator[str]:
        """Other ways to write an ordinary word, the most faithful first. A name or a sign has none."""
        yield (word := unicodedata.normalize("NFC", word))
        if word.isspace() or unicodedata.category(word[0]) in ("Cc", "Cf"):
            yield " " if word.isspace() else ""
        elif word in _PLAIN_PUNCTUATION:
            yield _PLAIN_PUNCTUATION[word]
        # Hebrew and Arabic need no vowel marks.
        elif word.islower() or unicodedata.bidirectional(word[0]) in ("R", "AL"):
            yield "".join(_unaccented(letter) if self._would_lose(letter) else letter for letter in word)
        elif not self._is_name(word, is_first, is_all_capitals):
            yield word.lower()

    def _is_name(self, word: str, is_first: bool, is_all_capitals: bool) -> bool:
        if self._language == "en":  # it has no capitals of its own that a model could lack
            return True
        if word.isupper():
            return not is_all_capitals and len(word) in _ACRONYM_LENGTHS
        if own_capitals := _CAPITALS_OF_NOUNS.get(self._language):
            return not word[0].isascii() and word[0] not in own_capitals
        return not is_first
