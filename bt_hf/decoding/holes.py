"""Filling the hole that a model leaves in a word when its vocabulary lacks a letter.

t5-small has no Ö, and writes "<unk>ffnen". Forbidding <unk> gives "ffnen" or nonsense. So the search may choose
<unk>, and the model then says which of the letters that it does know fits there: ö, which is made a capital.
"""

import re
from collections import Counter
from functools import cached_property

from bt_hf.decoding.decoder import Decoder
from bt_hf.models import Tokenizer
from bt_hf.models.tokenizer import WORD_START

_HOLE = "\ufffd"
_WORD = re.compile(rf"(?:[^\W\d_]|{_HOLE})+")
_SCORED_LETTERS = 6
_MOST_HOLES = 4
# A vocabulary with French may lack these in both cases, so they cannot be scored. Their place in a word shows them.
_FRENCH_LETTERS = {
    "œ": re.compile(rf"(?<![aeiouy]){_HOLE}(?=u[dfrvx]|u$|il)"),  # cœur, œuvre, œil
    "ë": re.compile(rf"(?<=[ao]){_HOLE}(?=ls?$)|(?<=gu){_HOLE}(?=s?$)"),  # Noël, aiguë
    "ï": re.compile(rf"^[a-zé]*[aou]{_HOLE}(?![aiouy])"),  # naïf, but no name, such as Erdoğan
}


class HoleFiller:
    def __init__(self, tokenizer: Tokenizer, decoder: Decoder) -> None:
        self._tokenizer, self._decoder = tokenizer, decoder

    def filled(self, source: list[int], target: list[int]) -> str | None:
        """The target as text. None if a hole is not one letter of a word, in a script that has capitals."""
        text = "".join(self._pieces.get(id_, "") for id_ in target).replace(WORD_START, " ").strip()
        words = [match for match in _WORD.finditer(text) if _HOLE in match[0]]
        if len(words) > _MOST_HOLES or any(m[0].count(_HOLE) > 1 or m[0].lower() == m[0].upper() for m in words):
            return None
        for match in words:
            before, after = text[: match.start()], text[match.end() :]
            text = before + self._likeliest(source, before, match[0]) + after
        return re.sub(" +", " ", text)

    def _likeliest(self, source: list[int], before: str, word: str) -> str:
        for letter, place in _FRENCH_LETTERS.items():
            if place.search(word) and self._tokenizer.can_write("ê") and not self._tokenizer.can_write(letter):
                return word.replace(_HOLE, letter)
        is_capital = bool(self._lacking_capitals) and (word[0] == _HOLE or (word.isupper() and len(word) > 2))
        letters = self._lacking_capitals if is_capital else self._letters
        small = word[0] + word[1:].lower()
        # Scoring is slow, so it is kept for the spellings that the vocabulary writes in the fewest pieces.
        spellings = {letter: small.replace(_HOLE, letter) for letter in letters}
        letters = sorted(letters, key=lambda letter: self._length_in_pieces(spellings[letter]))[:_SCORED_LETTERS]
        targets = self._tokenizer.encode_targets([before + spellings[letter] for letter in letters])
        targets = [ids[: self._tokenizer.max_tokens] for ids in targets]
        scores = [sum(row[:-1]) for row in self._decoder.score([source] * len(targets), targets)]
        letter = letters[scores.index(max(scores))]
        return word.replace(_HOLE, letter.upper() if is_capital else letter)

    def _length_in_pieces(self, word: str) -> int:
        return sum(piece != WORD_START for piece in self._tokenizer.target_subwords(word))

    @cached_property
    def _pieces(self) -> dict[int, str]:
        return {id_: piece for piece, id_ in self._tokenizer.target_pieces.items()} | {self._tokenizer.unk: _HOLE}

    @cached_property
    def _letters(self) -> list[str]:
        """The small letters that the model can write, the most used first."""
        counts = Counter("".join(self._pieces[id_] for id_ in self._tokenizer.useful_targets))
        small = (letter for letter, _ in counts.most_common() if letter.islower() and len(letter.upper()) == 1)
        return list(filter(self._tokenizer.can_write, small))

    @cached_property
    def _lacking_capitals(self) -> list[str]:
        return [letter for letter in self._letters if not self._tokenizer.can_write(letter.upper())]
