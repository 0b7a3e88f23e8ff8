"""Taking the tags out of a line, and putting them around the matching words of its translation."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from bt_hf.corpus.spans import Span, find_spans
from bt_hf.decoding.alignment import Alignment

_NAME = re.compile(r"</?([^\s/>]*)")
# XLIFF's empty elements for the two ends of a code.
_OPENERS, _CLOSERS = {"bx": "ex", "sc": "ec"}, ("ex", "ec")
_BLOCKS = re.compile(r"p|div|h[1-6]|[uod]l|li|d[dt]|table|t[rdh]|blockquote|section|title|option|(?:fig)?caption|hr")
_FOOTNOTE = re.compile(r"[0-9]{1,3}</")  # a model would drop the 7 of "report7"
_DEEPEST = 30  # pairs that are nested deeper only keep their order


@dataclass
class _Element:
    """A pair of tags, or a lone tag, which has no closing text."""

    opening: str
    start: int
    end: int
    closing: str = ""
    children: list[_Element] = field(default_factory=list)


class TaggedLine:
    """`bare` is the line without its tags. A lone tag that takes the place of a word stays, as a placeholder."""

    def __init__(self, line: str) -> None:
        tags = [span for span in find_spans(line) if span.kind == "tag"] if "<" in line else []
        partners = _partners(tags)
        closers = set(partners.values())
        self.breaks: list[int] = []  # where a paragraph, an item or a cell starts or ends
        self._added_spaces: set[int] = set()
        self._root = _Element("", 0, 0)
        open_elements, bare, at = [self._root], "", 0
        for number, tag in enumerate(tags):
            is_lone, is_block = number not in partners and number not in closers, _BLOCKS.fullmatch(_name(tag))
            if is_lone and _stands_for_a_word(tag, line):
                continue
            bare, at = bare + line[at : tag.start], tag.end
            if number in closers:
                element = open_elements.pop()
                element.end, element.closing = len(bare), tag.text
            else:
                if not is_lone and _FOOTNOTE.match(line, at) and len(bare) > 3 and bare[-4:].isalpha():
                    bare += " "
                open_elements[-1].children.append(element := _Element(tag.text, len(bare), len(bare)))
                if not is_lone:
                    open_elements.append(element)
            if is_block:
                self.breaks.append(len(bare))
            elif is_lone and _parts_words(bare[-1:], line[at : at + 1]):
                self._added_spaces.add(len(bare))
                bare += " "
        self.bare = bare + line[at:]
        self.has_tags = bool(self._root.children)

    def fragments(self, alignment: Alignment) -> Iterator[str]:
        """The tagged words whose own translation is needed to find them in the line's."""
        elements = list(self._root.children)
        for element in elements:
            elements += element.children
            if alignment.is_part_of_a_sentence(element.start, element.end):
                yield self._content(element)

    def retag(self, translation: str, alignment: Alignment, hints: Mapping[str, list[str]]) -> str:
        """Each element is placed inside its parent and beside its siblings, so the result is well nested."""

        def render(parent: _Element, low: int, high: int) -> str:
            text, at = parent.opening, low
            for start, end, child in self._placed(parent.children, low, high, translation, alignment, hints):
                text += translation[at:start] + render(child, start, end)
                at = max(at, end)
                if child.end in self._added_spaces and at < high and _is_spare_space(translation, at):
                    at += 1
            return text + translation[at:high] + parent.closing

        return render(self._root, 0, len(translation))

    def _placed(
        self,
        siblings: list[_Element],
        low: int,
        high: int,
        translation: str,
        alignment: Alignment,
        hints: Mapping[str, list[str]],
    ) -> list[tuple[int, int, _Element]]:
        """Where each element starts and ends in the translation, in the translation's order."""
        taken: set[int] = set()

        def find(element: _Element) -> tuple[float, int, int]:
            if alignment.is_part_of_a_sentence(element.start, element.end):
                own = hints[self._content(element)]
                if stretch := alignment.stretch(element.start, element.end, own, (low, high), taken):
                    return stretch
            start, end = (min(max(alignment.point(at), low), high) for at in (element.start, element.end))
            return float("inf"), start, max(start, end)

        places: dict[int, tuple[int, int]] = {}
        found = {number: find(element) for number, element in enumerate(siblings)}
        for number in sorted(found, key=lambda number: -found[number][0]):  # the surest choose first
            element, (_, start, end) = siblings[number], found[number]
            if not taken.isdisjoint(range(start, end)):
                _, start, end = find(element)
            start = next((at for at in range(start, end) if at not in taken), end)
            end = next((at for at in range(start, end) if at in taken), end)
            # A space just inside a tag stays inside.
            content = self.bare[element.start : element.end]
            if content[:1] == " " and low < start < end and translation[start - 1] == " " and start - 1 not in taken:
                start -= 1
            if content[-1:] == " " and start < end < high and translation[end] == " " and end not in taken:
                end += 1
            places[number] = start, end
            taken.update(range(start, end))
        places = _with_points_outside(places)
        order = sorted(places, key=lambda number: (places[number], number))
        return [(*places[number], siblings[number]) for number in order]

    def _content(self, element: _Element) -> str:
        return self.bare[element.start : element.end].strip()


def _with_points_outside(places: dict[int, tuple[int, int]]) -> dict[int, tuple[int, int]]:
    """Elements with no width keep their order, since one may open what a later one closes, and leave the others."""
    wide = sorted(place for place in places.values() if place[0] < place[1])
    moved, earliest = dict(places), 0
    for number, (at, end) in sorted(places.items()):
        if at == end:
            before = bisect_left(wide, (at, at)) - 1
            if before >= 0 and at < wide[before][1]:
                at = min(wide[before], key=lambda edge: abs(edge - end))
            earliest = max(earliest, at)
            moved[number] = earliest, earliest
    return moved


def _partners(tags: list[Span]) -> dict[int, int]:
    """The closing tag of each opening tag that has one, by their numbers. Pairs never cross."""
    partners: dict[int, int] = {}
    waiting: dict[str, list[int]] = defaultdict(list)
    stack: list[tuple[int, str]] = []
    for number, tag in enumerate(tags):
        name = _name(tag)
        if tag.text.startswith("</") or name in _CLOSERS:
            if waiting[name]:
                partners[opener := waiting[name][-1]] = number
                while stack and stack[-1][0] >= opener:
                    waiting[stack.pop()[1]].pop()
        elif name in _OPENERS or not tag.text.endswith("/>"):
            stack.append((number, _OPENERS.get(name, name)))
            waiting[stack[-1][1]].append(number)
    shallow: dict[int, int] = {}
    enclosing: list[int] = []
    for opener, closer in sorted(partners.items()):
        while enclosing and enclosing[-1] < opener:
            enclosing.pop()
        if len(enclosing) < _DEEPEST:
            shallow[opener] = closer
            enclosing.append(closer)
    return shallow


def _name(tag: Span) -> str:
    match = _NAME.match(tag.text)
    return match[1].lower() if match else ""


def _stands_for_a_word(tag: Span, line: str) -> bool:
    """As in `You have <x id="1"/> new messages` or `Hello <name>!`."""
    following = line[tag.end : tag.end + 1]
    is_code = tag.text.startswith(("</", "<!")) or _name(tag) in ("br", *_OPENERS, *_CLOSERS)
    return not is_code and line[tag.start - 1 : tag.start] == " " and following in (*" .,:;!?",)


def _parts_words(before: str, after: str) -> bool:
    """Such a tag stands for a tab or a line break."""
    return after.isalnum() and (before.isalnum() or before in (*".,:;!?)",))


def _is_spare_space(translation: str, at: int) -> bool:
    return translation[at] == " " and not translation[at - 1].isalnum()
