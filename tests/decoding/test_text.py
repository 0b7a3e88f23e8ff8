"""What becomes of characters, placeholders and tags."""

import random
import re
import time
from collections import Counter
from contextlib import closing
from types import SimpleNamespace
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bt_hf.decoding.decoder import BEAM, GREEDY
from bt_hf.decoding.engines import Engines
from bt_hf.decoding.lines import translate_lines
from bt_hf.decoding.seq2seq import Seq2SeqTranslator
from bt_hf.decoding.translator import Translation
from bt_hf.decoding.unreadable import is_lost
from bt_hf.models import resolve_model
from bt_hf.ranks import Ranks

TAG = re.compile(r"<[^<>]+>")
WORDS = ["the", "red", "house", "Anna", "sees", "X1", "x 2", "12", ",", "(", ")", ".", ". Then", "!", "中文"]
SPANS = [
    *["%s", "%(n)d", "{name}", "{{a. B}}", "${HOME}", "https://example.org/a?b=1", "me@example.net"],
    *[r"C:\a\b.txt", "/usr/bin", "👍🏽", "🇩🇪", "Łukasz", "≤", '<x id="9"/>'],
]


class Scripted:
    """A translator that does to each sentence whatever it is told, and knows only ASCII and Chinese."""

    engine = "scripted"

    def __init__(self, change, source="en", target="de"):
        self.change, self.source, self.target, self.calls = change, source, target, []

    def translate(self, sentences, search, seed, on_progress=None):
        self.calls.append(sentences)
        if on_progress:
            on_progress(len(sentences))
        return [Translation(self.change(sentence), -1.0) for sentence in sentences]

    def would_lose(self, character):
        return not character.isascii() and character not in "中文。ö"


def careless(seed):
    """Drops, doubles, shuffles and lowers words, as a poor model does."""
    rng = random.Random(seed)

    def change(sentence):
        words = [word for word in sentence.split() for _ in range(rng.choice([0, 1, 1, 1, 2]))]
        if rng.random() < 0.5:
            rng.shuffle(words)
        return " ".join(word.lower() if rng.random() < 0.2 else word for word in words)

    return Scripted(change)


def translated(translator, line, search=BEAM):
    return translate_lines(translator, [line], search)[0].text


def element(children):
    pairs = st.sampled_from([("<b>", "</b>"), ('<g id="1">', "</g>"), ("<p>", "</p>")])
    return st.builds(
        lambda pair, inner, space: pair[0] + space.join(inner) + pair[1],
        pairs,
        st.lists(children, max_size=4),
        st.sampled_from([" ", "  "]),
    )


MARKUP = st.recursive(st.sampled_from([*WORDS, *WORDS, *SPANS, "<br/>"]), element, max_leaves=12)


@settings(max_examples=400)
@given(st.lists(MARKUP, max_size=8).map(" ".join), st.integers(0, 2**16))
def test_no_span_is_lost_or_doubled_and_tags_stay_nested(line, seed):
    output = translated(careless(seed), line)
    assert {span: output.count(span) for span in SPANS} == {span: line.count(span) for span in SPANS}
    assert Counter(TAG.findall(output)) == Counter(TAG.findall(line))
    fromstring(f"<line>{''.join(TAG.findall(output))}</line>")


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([*WORDS, "<b>", "</b>", "<i>", "</i>", '<bx id="1"/>', '<ex id="1"/>', " "])).map("".join)
)
def test_broken_markup_comes_through_and_changes_no_text(line):
    output = translated(Scripted(str.swapcase), line)
    assert Counter(TAG.findall(output)) == Counter(TAG.findall(line))
    assert TAG.sub("", output).lower().replace(" ", "") == TAG.sub("", line).lower().replace(" ", "")


@given(st.lists(st.sampled_from([*WORDS[:-1], *SPANS]), max_size=10).map(" ".join))
def test_a_translator_that_copies_gives_the_line_back(line):
    assert translated(Scripted(str), line).replace(" ", "") == line.replace(" ", "")


def test_a_line_with_no_language_never_reaches_the_model():
    lines = ["7", "-", "***", "00:04:11,200 --> 00:04:13,900", "https://example.org/a", "👍", "%s: %d", "9" * 9000]
    lines += ['<g id="1"> 3,5</g>', "<br>"]
    translator, counts = Scripted(str.upper), []
    assert translate_lines(translator, lines, on_progress=counts.append) == [Translation(line, None) for line in lines]
    assert (translator.calls, sum(counts)) == ([], len(lines))


def test_plain_text_is_one_call_with_the_text_unchanged():
    translator, lines = Scripted(str.upper), ["50% of us and/or them.", "A < B, at $5."]
    translate_lines(translator, lines)
    assert translator.calls == [lines]


@pytest.mark.parametrize(
    ("language", "line", "read", "output"),
    [
        ("en", "She said “yes”\u00a0– twice…", 'She said "yes" - twice...', 'She said "yes" - twice...'),
        ("en", "A jalapeño for Dvořák.", "A jalapeno for X1.", "A jalapeño for Dvořák."),
        ("en", "Take 5 µg at ≤ 1,500 °C.", "Take X1 at X2 1,500 X3.", None),
        ("en", "★ Done in %ds 🎉", "Done in X1", None),
        ("en", r"Hello\nworld", "Hello X1 world", None),
        ("en", "The X1 is {name}.", "The X1 is Z1.", None),
        ("en", "中文龘中文", "中文X1中文", None),
        ("en", "It&apos;s a caf&eacute; &amp; bar.", "It's a cafe X1 bar.", "It's a café &amp; bar."),
        ("en", "See example.org/a?b&eta;c now.", "See X1 now.", None),
        ("en", "Ötzi slept.", "X1 slept.", None),
        ("de", "Das Öffnen klappt.", "Das öffnen klappt.", None),
        ("de", "Die ÖBB und Ōno ÖFFNEN.", "Die X1 und X2 öffnen.", None),
        ("de", "Das ist scho\u0308n.", "Das ist schön.", None),
    ],
)
def test_what_the_model_reads(language, line, read, output):
    translator = Scripted(str, source=language)
    assert translated(translator, line) == (output or line)
    assert translator.calls == [[read]]


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("{name} sees the house.", "{name} sieht das Haus."),
        ("Anna sees {count} houses.", "Anna sieht {count} Häuser."),
        ("Anna sees the house, {name}.", "Anna sieht das Haus, {name}."),
        ("Anna sees the house (%s) today.", "Anna sieht das Haus (%s) heute."),
    ],
)
def test_a_dropped_stand_in_goes_back_between_its_neighbours(line, output):
    dictionary = {"sees": "sieht", "the": "das", "house": "Haus", "houses": "Häuser", "today": "heute", "X1": "Unsinn"}
    assert (
        translated(Scripted(lambda text: re.sub(r"\w+", lambda word: dictionary.get(word[0], word[0]), text)), line)
        == output
    )


def test_a_rarely_trained_character_is_read_unless_it_has_a_better_way_through():
    tokenizer = SimpleNamespace(rare_characters=frozenset("Łďłъ龘한‽"), read_as=str)
    assert [character for character in "aŁďłъ龘한‽" if is_lost(tokenizer, character)] == ["Ł", "ď", "‽"]


def test_tags_follow_their_words_when_the_order_changes():
    dictionary = {"A red house stands here.": "Ici se trouve une maison rouge.", "red": "rouge", "house": "maison"}
    dictionary |= {"red house": "maison rouge", "It is old.": "Elle est vieille."}
    output = translated(
        Scripted(dictionary.get), "<p>A <u><b>red</b> <i>house</i></u> stands here.</p><p>It is old.</p>"
    )
    assert output == "<p>Ici se trouve une <u><i>maison</i> <b>rouge</b></u>.</p><p>Elle est vieille.</p>"


def test_tags_inside_a_word_stay_there_if_the_word_is_copied():
    translator = Scripted(lambda text: text.replace("Cut", "Senkt das"))
    assert translated(translator, "Cut CO<sub>2</sub> now.") == "Senkt das CO<sub>2</sub> now."
    assert translated(translator, "Cut costs<sup>7</sup> now.") == "Senkt das costs <sup>7</sup> now."


def test_tags_find_their_words_in_a_script_without_spaces():
    dictionary = {"I like this red house.": "我喜欢这座红房子。", "red house": "红房子", "Yes.": "是。"}
    output = translated(Scripted(dictionary.get, target="zh"), "I like this <b>red house</b>. Yes.")
    assert output == "我喜欢这座<b>红房子</b>。是。"


@pytest.mark.parametrize("unit", ["<b>a ", "<b>a</b> b ", "a {x} ", "ł a ", "<i>An a</i> b. ", "a<br/>b "])
def test_a_huge_line_takes_linear_time(unit):
    def seconds(times):
        started = time.process_time()
        translated(Scripted(lambda text: text.replace("X", "").upper()), unit * times + "</b>" * times)
        return time.process_time() - started

    assert seconds(800) < 20 * max(seconds(100), 0.02)


@pytest.fixture(scope="module")
def t5(shared):
    """A download, so like the corpora it is only for those who have asked for real data."""
    return resolve_model("google-t5/t5-small", "en", "de")


def test_t5_keeps_what_its_vocabulary_lacks(t5):
    expected = {
        "Open the file.": ["Öffnen Sie die Datei."],
        "Austria is a country.": ["Österreich"],
        "Doctors are in Egypt.": ["Ärzte", "Ägypten"],
        "Ms. Dvořák flew from Łódź to Reykjavík.": ["Dvořák", "von Łódź nach Reykjavík"],
        "The dose is 5 µg per day. 🎂": ["5 µg pro Tag. 🎂"],
        "The price is 40 € or £35 or ¥6000.": ["40 €", "£35", "¥6000"],
        "Hello {name}, you have {count} new messages.": ["Hallo {name}, Sie haben {count} neue"],
        "Click <b>Save</b> to keep your changes.": ["<b>Speichern</b>", "Änderungen"],
    }
    with closing(Seq2SeqTranslator(Engines(t5, Ranks()), "int8")) as translator:
        for search in (BEAM, GREEDY):
            outputs = [found.text for found in translate_lines(translator, list(expected), search)]
            for output, parts in zip(outputs, expected.values(), strict=True):
                assert all(part in output for part in parts), output


def test_t5_writes_the_french_letters_that_it_lacks_in_both_cases(shared):
    expected = {"At the heart of the eye.": "cœur de l'œil", "The man eats corn.": "maïs", "Merry Christmas.": "Noël"}
    model = resolve_model("google-t5/t5-small", "en", "fr")
    with closing(Seq2SeqTranslator(Engines(model, Ranks()), "int8")) as translator:
        for found, part in zip(translate_lines(translator, list(expected)), expected.values(), strict=True):
            assert part in found.text


def test_a_model_that_copies_no_stand_in_still_gives_every_span(shared):
    model = resolve_model(str(shared / "models/captions-en-de"), "en", "de")
    with closing(Seq2SeqTranslator(Engines(model, Ranks()))) as translator:
        assert translated(translator, "Two dogs 🐕 play in the snow.") == "Zwei Hunde 🐕 spielen im Schnee."
        assert translated(translator, "A man rides a <b>bike</b> to {place}.").count("<b>Fahrrad</b>") == 1
