import io

import pyarrow as pa
import pytest

import bt_hf
from bt_hf.corpus import HeldOut, read_whole, references
from bt_hf.recipe import Source


def kept(path, *languages, **options):
    output = io.BytesIO()
    bt_hf.clean(path, *languages, output=output, **options)
    return output.getvalue().decode()


def test_no_break_spaces_and_joiners_stay(cases, write):
    path = cases / "no-break-spaces.tsv"
    assert "\xa0" in path.read_text()
    assert kept(path, "en", "fr") == path.read_text()
    assert kept(write("a.fa", "من می\u200cروم\n"), "fa") == "من می\u200cروم\n"


@pytest.mark.parametrize(
    "line",
    [
        '<g id="1"><g id="2">Ja</g></g><x id="3"/><bx id="4"/>',
        '<a href="https://example.org/the/page/that/we/wrote" class="link with the other style">Hier klicken</a>',
        "{{user.firstName}} {{user.lastName}} ist da",
    ],
)
def test_tags_and_placeholders_do_not_count_against_a_line(line, write):
    junk = ["<b>1</b> {name}", "Da https://example.org/a/very/long/address", "www.example.org"]
    path = write("a.de", [line, "Guten Tag", "Gute Nacht", *junk])
    assert kept(path, "de") == f"{line}\nGuten Tag\nGute Nacht\n"


def test_every_reference_is_read_and_held_out(cases, write, pairs):
    sources = [Source(path=str(path)) for path in (cases / "two-references.xml", write("more.tsv", pairs[:1]))]
    table = read_whole(sources, ["en", "de"])
    assert references(table, "de") == [
        ["Ein Herr radelt die Gasse entlang.", "Im Schnee toben zwei Kleine.", pairs[0][1]],
        ["Ein Mann fährt mit dem Fahrrad die Straße entlang.", "Zwei Kinder spielen im Schnee.", None],
    ]
    assert len(references(table, "en")) == 1
    assert HeldOut([table]).holds(["Zwei Kinder spielen im Schnee.", "Neu"], "de").tolist() == [True, False]


def test_tags_do_not_hide_a_held_out_sentence():
    held_out = HeldOut([pa.table({"de": ['<g id="1">Salz</g> &amp; Pfeffer', "Guten Tag"]})])
    lines = ["Salz & Pfeffer", "<b>Guten</b> Tag", "<b>Guten</b> Abend"]
    assert held_out.holds(lines, "de").tolist() == [True, True, False]
