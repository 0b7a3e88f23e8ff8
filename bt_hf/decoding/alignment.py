"""Finding in a translation the place that matches a place in its source, from the two texts alone."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from typing import NamedTuple

import regex

from bt_hf.corpus.spans import find_spans

# In the scripts that are left out, no space shows where a word ends.
WORD_CHARACTER = r"(?:(?![\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}ー])[\p{L}\p{M}\p{Nd}])"
_TOKEN = regex.compile(rf"{WORD_CHARACTER}+(?:(?<=\d)[.,]\d+)*|(?!\s)\X")
_QUOTES = regex.compile(r"[\"„“”«»]")
_STEM = 5  # letters; words that start alike are taken for a name or a cognate
_REACH = 40  # tokens; a stretch is no longer than this, and is looked for no further from its expected place

# What speaks for a stretch, beside its likeness to the hint, which counts from 0 to 1.
_EDGE_INSIDE, _EDGE_OUTSIDE = 0.25, 0.08  # its first or last token is an anchor, or the next one outside is
_DISTANCE = 0.15  # for each hundred characters from its expected place
_LENGTH = 0.08  # for each doubling or halving of its expected length
_STRAY_PUNCTUATION = 0.2


class Token(NamedTuple):
    start: int
    end: int
    text: str

    @property
    def is_word(self) -> bool:
        return self.text[0].isalnum()


class Stretch(NamedTuple):
    score: float
    start: int
    end: int


class Alignment:
    """Places are offsets in the sentences joined end to end, so each must bring the space that follows it.

    Anchors are tokens that a sentence and its translation hold equally often: numbers, names and punctuation.
    """

    def __init__(self, sentences: list[tuple[str, str]]) -> None:
        self._source: list[Token] = []
        self._target: list[Token] = []
        self._anchors: dict[int, int] = {}
        self._sentence_starts = {0: 0}  # in tokens, as are the anchors
        self._knots = [(0, 0)]  # matching offsets, between which others are interpolated
        source_at = target_at = 0
        for source, target in sentences:
            ours, theirs = list(_tokens(source, source_at)), list(_tokens(target, target_at))
            for i, j in _anchors(ours, theirs):
                self._anchors[len(self._source) + i] = len(self._target) + j
                self._knots += [(ours[i].start, theirs[j].start), (ours[i].end, theirs[j].end)]
            self._source += ours
            self._target += theirs
            source_at, target_at = source_at + len(source), target_at + len(target)
            self._sentence_starts[len(self._source)] = len(self._target)
            self._knots.append((source_at, target_at))
        self._firsts = list(self._sentence_starts)

    def point(self, at: int) -> int:
        """The matching place, which is never inside a token."""
        if at in (0, self._knots[-1][0]) or not self._target:
            return self._knots[-1][1] if at else 0
        gap = bisect_left(self._source, at, key=lambda token: token.start)
        touches_left = gap > 0 and self._source[gap - 1].end >= at
        after_left = self._anchors[gap - 1] + 1 if gap - 1 in self._anchors else None
        sides = (after_left, self._anchors.get(gap)) if touches_left else (self._anchors.get(gap), after_left)
        found = next((side for side in (self._sentence_starts.get(gap), *sides) if side is not None), None)
        if found is None:
            found = self._likeliest_gap(gap, self._expected(at))
        if found == len(self._target) or (touches_left and found > 0):
            return self._target[found - 1].end
        return self._target[found].start

    def is_part_of_a_sentence(self, start: int, end: int) -> bool:
        """False for a stretch that is long, or holds no word, all its sentence's words, or parts of several."""
        inside = self._covered(start, end)
        sentence = self._sentence_of(inside.start)
        return (
            len(inside) <= _REACH
            and any(self._source[i].is_word or len(self._source[i].text) > 1 for i in inside)
            and inside.stop <= sentence.stop
            and any(self._source[i].is_word for i in sentence if i not in inside)
        )

    def stretch(
        self, start: int, end: int, hints: list[str], within: tuple[int, int], taken: Container[int]
    ) -> Stretch | None:
        """The run of tokens that best matches a part of a sentence. `hints` are translations of that part alone."""
        inside = self._covered(start, end)
        sentence = self._sentence_of(inside.start)
        ours = self._source[inside.start : inside.stop]
        if len(ours) == 1 and inside[0] in self._anchors:
            copy = self._target[self._anchors[inside[0]]]
            is_inside_word = ours[0].start < start or end < ours[0].end  # as the 2 of CO2 is
            left, right = (copy.start + max(at - ours[0].start, 0) for at in (start, min(end, ours[0].end)))
            if is_inside_word and copy.text == ours[0].text and within[0] <= left < right <= within[1]:
                return Stretch(math.inf, left, right)
        likely = [*(_tokens(hint, 0) for hint in hints), ours]  # the words may also have been copied
        wanted = [sum((_trigrams(token.text) for token in tokens), Counter()) for tokens in likely]
        middle = self._expected((start + end) // 2)
        free = [
            j
            for j in self._near(sentence, middle, _REACH + len(ours))
            if within[0] <= self._target[j].start and self._target[j].end <= within[1]
            if self._target[j].start not in taken
        ]
        starts, ends = self._edge_scores(inside, sentence, free)
        trigrams = {j: _trigrams(self._target[j].text) for j in free}
        best = None
        for first in free:
            likenesses = list(map(_Likeness, wanted))
            for last in range(first, first + 2 * len(ours) + 4):
                if last not in trigrams:
                    break
                left, right = self._target[first].start, self._target[last].end
                score = max([likeness.add(trigrams[last]) for likeness in likenesses]) + starts[first] + ends[last]
                score -= _DISTANCE * abs((left + right) / 2 - middle) / 100
                score -= _LENGTH * abs(math.log2((right - left) / (end - start)))
                if best is None or score > best.score:
                    best = Stretch(score, left, right)
        return best

    def _edge_scores(self, inside: range, sentence: range, free: list[int]) -> list[dict[int, float]]:
        """How well each target token suits as the first of the stretch, and as its last."""
        edges = []
        for own, step in ((inside[0], -1), (inside[-1], 1)):
            is_word = self._source[own].is_word
            scores = {j: 0.0 if self._target[j].is_word == is_word else -_STRAY_PUNCTUATION for j in free}
            if own + step in sentence:
                beside = self._anchors[own + step] - step if own + step in self._anchors else None
            else:
                beside = self._sentence_starts[sentence.start] if step < 0 else self._sentence_starts[sentence.stop] - 1
            for token, bonus in ((self._anchors.get(own), _EDGE_INSIDE), (beside, _EDGE_OUTSIDE)):
                if token in scores:
                    scores[token] += bonus
            edges.append(scores)
        return edges

    def _likeliest_gap(self, gap: int, expected: float) -> int:
        """The nearest gap between tokens, or one a little further that has the same punctuation beside it."""

        def cost(j: int) -> float:
            neighbours = zip(self._source[gap - 1 : gap + 1], self._target[max(j - 1, 0) : j + 1], strict=False)
            unlike = sum(
                ours.text != theirs.text for ours, theirs in neighbours if not (ours.is_word and theirs.is_word)
            )
            return abs(self._target[j].start - expected) + 25 * unlike

        sentence = self._sentence_of(gap)
        return min(self._near(sentence, expected, _REACH), key=cost, default=self._sentence_starts[sentence.start])

    def _expected(self, at: int) -> float:
        after = min(bisect_right(self._knots, at, key=lambda knot: knot[0]), len(self._knots) - 1)
        (left, low), (right, high) = self._knots[after - 1 : after + 1]
        return low + (high - low) * (at - left) / max(right - left, 1)

    def _covered(self, start: int, end: int) -> range:
        first = bisect_right(self._source, start, key=lambda token: token.end)
        return range(first, bisect_left(self._source, end, key=lambda token: token.start) if start < end else first)

    def _sentence_of(self, token: int) -> range:
        after = bisect_right(self._firsts, token)
        return range(self._firsts[after - 1], self._firsts[min(after, len(self._firsts) - 1)])

    def _near(self, sentence: range, offset: float, reach: int) -> range:
        """The tokens around an offset in the sentence's translation."""
        middle = bisect_left(self._target, offset, key=lambda token: token.start)
        first, stop = self._sentence_starts[sentence.start], self._sentence_starts[sentence.stop]
        return range(max(first, middle - reach), min(stop, middle + reach))


class _Likeness:
    """The F-score of a growing stretch's trigrams against the wanted ones."""

    def __init__(self, wanted: Counter[str]) -> None:
        self._missing, self._total, self._shared = dict(wanted), wanted.total(), 0

    def add(self, trigrams: Counter[str]) -> float:
        for trigram, count in trigrams.items():
            self._total += count
            if shared := min(count, self._missing.get(trigram, 0)):
                self._missing[trigram] -= shared
                self._shared += shared
        return 2 * self._shared / self._total


def _tokens(text: str, offset: int) -> Iterator[Token]:
    """Words, numbers and punctuation marks. A span such as an address is one token."""
    at = 0
    for start, end in [*(span[:2] for span in find_spans(text)), (len(text), len(text))]:
        for match in _TOKEN.finditer(text, at, start):
            yield Token(offset + match.start(), offset + match.end(), _QUOTES.sub('"', match[0].casefold()))
        if start < end:
            yield Token(offset + start, offset + end, text[start:end])
        at = end


def _anchors(ours: list[Token], theirs: list[Token]) -> list[tuple[int, int]]:
    places: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, tokens in enumerate((ours, theirs)):
        for number, token in enumerate(tokens):
            if not token.text.isalpha():
                places[token.text.replace(",", ".") if token.is_word else token.text][side].append(number)
            elif len(token.text) > 2:  # "in" and "an" are words of many languages
                places[token.text[:_STEM]][side].append(number)
    return sorted(pair for both in places.values() if len(both[0]) == len(both[1]) for pair in zip(*both, strict=True))


def _trigrams(token: str) -> Counter[str]:
    padded = f" {token} "
    return Counter(padded[at : at + 3] for at in range(len(token)))
