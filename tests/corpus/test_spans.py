import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bt_hf.corpus import spans
from bt_hf.corpus.spans import conflict, find_spans

SPANS = {
    "tag": [
        "<b>",
        "</b>",
        "<br/>",
        '<g id="1">',
        '<a href="/a?b>c" download>',
        "<0>",
        "<!-- note -->",
        "<img src=a />",
        *['<button @click="go" :id="a">', '<input type="text" any>', "<span data-foo>", '<a download="a" data-b="c">'],
        *["<A {...props} on={() => go()} />", r"<a href=\"x\">", "<!-- <b>old</b> -->", "<!DOCTYPE html>"],
        '<?xml version="1.0"?>',
    ],
    "placeholder": [
        *["%s", "%d", "%1$s", "%(total)s", "%-5.2f", "%lld", "%@", "%{count}", "\\n"],
        *["{name}", "{0}", "{}", "{0:.2f}", "{{user.firstName}}", "{{ a | b }}", "${HOME}", "{% if a %}"],
        *["%%", "%,d", "%1$,.2f", "%1$tY", "%S", "%Y", "%(user name)s", "%username%", "{first name}"],
        *["$HOME", "$user_name", "$(pwd)", "<%= name %>", "<?php echo $a->b ?>"],
    ],
    "entity": ["&amp;", "&#160;"],
    "address": [
        *["https://example.org/a_b?x=1&y=2", "www.Example.de", "https://de.wikipedia.org/wiki/Köln_(Stadt)"],
        *["first.last+tag@example.co.uk", "example.org/help", "@someone", "example.de"],
        "https://example.org/{id}/edit",
    ],
    "path": [
        *[r"C:\Users\Public\report.txt", r"C:\Program Files (x86)\App\a.exe", r"\\server\share", "/usr/local/bin"],
        *["~/.config/app", "../a", "src/main.py", "report.final.pdf", "README.md", "/Users/anna"],
        *[r"HKEY_LOCAL_MACHINE\Software\new", r"%AppData%\new"],
    ],
    "emoji": ["👍", "👍🏽", "👩‍👩‍👧", "🇩🇪", "❤️", "1️⃣", "🎂🎂"],
}


@pytest.mark.parametrize("context", ["{}", "See {}.", "See ({}), then go.", "请看{}然后走。"])
def test_each_span_is_found_whole(context):
    for kind, texts in SPANS.items():
        for text in texts:
            assert [(span.kind, span.text) for span in find_spans(context.format(text))] == [(kind, text)]


@pytest.mark.parametrize(
    "text",
    [
        "50% of them, 50%of them, 5 % des BIP, eine 5%ige und eine 5 %ige Lösung, %50 artış",
        "if a < b and c > d, or x<y and z>3, or p<0.05 and n>5",
        "and/or, km/h, 12/03/2014, he/she/they, Directive 2014/59/EU, yes / no",
        "AT&T; R&D costs $5, i.e. 4 € at Acme® etc.and so on",
        "5%d'eau, 5 %-a, US$bn, $US 5, A$AP, 5%and%6",
    ],
)
def test_prose_holds_no_spans(text):
    assert find_spans(text) == []


@pytest.mark.parametrize(
    ("text", "found"),
    [("v1%s", ["%s"]), ("%d%%", ["%d", "%%"]), ("%sClick%s", ["%s", "%s"]), ("%Y-%m-%d", ["%Y", "%m", "%d"])],
)
def test_placeholders_that_touch_other_text(text, found):
    assert [span.text for span in find_spans(text)] == found


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"a1 .:/<>%${}@\\'", "www", "com", "©", "\ufe0f", "\u20e3", "py"])).map("".join))
def test_the_screen_hides_no_span(text):
    assert [span.text for span in find_spans(text)] == [match[0] for match in spans._pattern().finditer(text)]


@pytest.mark.parametrize(
    "unit", ["a", "a.", "a-", "a/", "/a.", "<a ", '<a b="', "{", "%1", "a@", "C:\\a ", " ", "1,", "<!--", "<a b={"]
)
def test_time_is_linear(unit):
    started = time.process_time()
    conflict("<a" + unit * 20_000, "1")
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ("5 dogs", "fünf Hunde", None),
        ("1,500.50 euros", "1.500,5 Euro", None),
        ("1500 euros", "1 500 euros", None),
        ("in 2019", "في ٢٠١٩", None),
        ("at 8 pm", "um 20 Uhr", None),
        ("at 8:30 pm", "um 20.30 Uhr", None),
        ("on March 12, 2014", "am 12.03.2014", None),
        ("2 million", "200万", None),
        ("1.5 million", "1.500.000", None),
        ("the 1990s", "die 90er", None),
        ("{b} of {a}", "{a}: {b}", None),
        ("6 crates", "36 Kisten", "numbers differ"),
        ("25 metres", "250 Meter", "numbers differ"),
        ("385 runners in 2014", "1.385 Läufer im Jahr 2014", "numbers differ"),
        ("3.5 percent", "3,6 Prozent", "numbers differ"),
        ("Hello name", "Hallo {name}", "placeholders differ"),
        ("%s and %s", "%s und", "placeholders differ"),
        ("<b>Save", "<b>Speichern</b>", "tags differ"),
        ("See example.org", "Siehe beispiel.org", "addresses differ"),
    ],
)
def test_conflicts(source, target, reason):
    assert conflict(source, target) == conflict(target, source) == reason
