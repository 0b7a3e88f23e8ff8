import pytest

from bt_hf.errors import CorpusError


def tmx(english, prolog=""):
    return (
        f'{prolog}<tmx><body><tu><tuv xml:lang="DE-de"><seg>Käse</seg></tuv><tuv lang="en"><note>no</note>'
        f'<seg>{english}</seg></tuv></tu><tu><tuv lang="en"><seg>alone</seg></tuv></tu></body></tmx>'
    )


@pytest.mark.parametrize("name", ["a.tmx", "a.xml"])
def test_tmx_inline_codes_are_not_text(name, write, rows):
    english = "<bpt>&lt;b></bpt>Old<ept>&lt;/b></ept><ph>&lt;br/></ph><hi>che<!-- c -->ese</hi><ph><sub>alt</sub></ph>"
    assert rows(write(name, tmx(english))) == [("Old cheese", "Käse")]


def test_xml_takes_its_encoding_from_the_declaration_or_the_setting(write, rows):
    declared = tmx("cheese", '<?xml version="1.0" encoding="ISO-8859-1"?>').encode("latin-1")
    assert rows(write("a.tmx", declared)) == [("cheese", "Käse")]
    path = write("b.tmx", tmx("cheese").encode("cp1252"))
    assert rows(path, encoding="cp1252") == [("cheese", "Käse")]
    with pytest.raises(CorpusError, match=r"b\.tmx.*line 1.*`encoding`"):
        rows(path)


def test_entities_are_expanded_only_from_the_file_itself(write, rows):
    assert rows(write("a.tmx", tmx("&e;", '<!DOCTYPE tmx [<!ENTITY e "cheese">]>'))) == [("cheese", "Käse")]
    other, dtd = write("other.txt", "private"), write("other.dtd", '<!ENTITY e "private">')
    for prolog in (f'<!DOCTYPE tmx [<!ENTITY e SYSTEM "{other}">]>', f'<!DOCTYPE tmx SYSTEM "{dtd}">'):
        with pytest.raises(CorpusError, match="Entity 'e'"):
            rows(write("b.tmx", tmx("&e;", prolog)))


LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (tmx("<hi>" * 300 + "</hi>" * 300), "256 deep"),
        (tmx("&e9;", f'<!DOCTYPE tmx [<!ENTITY e0 "ha">{LAUGHS}]>'), "amplification"),
        (tmx(f"<hi>{'a' * 1000}</hi>" * 17_000), "16 MiB"),
        (tmx("a" * 1_000_001), "longer than 1,000,000"),
        (tmx("R&D"), "&amp;"),
        (tmx("a")[:-20], "not well-formed"),
        ("", "not well-formed"),
        (tmx("a").replace("DE-de", "fr"), "is in en, fr"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_xml_names_the_cause(content, message, write, rows):
    with pytest.raises(CorpusError, match=message):
        rows(write("a.tmx", content))


def test_xliff_1(write, rows):
    path = write(
        "a.xlf",
        """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="de" target-language="en">
        <body><group translate="no"><trans-unit><source>x</source><target>x</target></trans-unit></group>
        <trans-unit><source>Ein <g>Hund</g><x/></source><target>A <g>dog</g><ph>%s</ph></target></trans-unit>
        <trans-unit><source>Neu</source><target state="needs-translation">Neu</target></trans-unit>
        <trans-unit><source>Hund</source><target state="x-machine-translated">Hound</target></trans-unit>
        <trans-unit><source>Offen</source><alt-trans><target>Guess</target></alt-trans></trans-unit>
        <trans-unit><source>Eins. Zwei.</source>
        <seg-source><mrk mtype="seg" mid="1">Eins.</mrk> <mrk mtype="seg" mid="2">Zwei.</mrk></seg-source>
        <target><mrk mtype="seg" mid="2">Two.</mrk> <mrk mtype="seg" mid="1">One.</mrk></target></trans-unit>
        </body></file></xliff>""",
    )
    assert rows(path) == [("A dog%s", "Ein Hund"), ("One.", "Eins."), ("Two.", "Zwei.")]


def test_xliff_2(write, rows):
    path = write(
        "a.xliff",
        """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de"><file><unit>
        <originalData><data id="d">&lt;b></data></originalData>
        <segment><source>A <pc>dog</pc><ph/></source><target><sc/>Ein Hund<ec/></target></segment>
        <ignorable><source>-</source><target>-</target></ignorable><segment><source>Open</source></segment>
        </unit></file></xliff>""",
    )
    assert rows(path) == [("A dog", "Ein Hund")]
    assert rows(path, "en") == [("A dog",), ("Open",)]


CATALOGUE = """\ufeffmsgid ""
msgstr "Language: de_DE\\n"

msgctxt "menu"
msgid "Say \\"hi\\"\\n"
"now"
msgstr "Sag\u2028hallo"

msgid "file"
msgid_plural "files"
msgstr[0] "Datei"
msgstr[1] "Dateien"

#, fuzzy
msgid "Guess"
msgstr "Falsch"

msgid "Open"
msgstr ""

#~ msgid "Old"
#~ msgstr "Alt"
"""


def test_po(write, rows):
    path = write("de.po", CATALOGUE)
    expected = [('Say "hi" now', "Sag hallo"), ("file", "Datei"), ("files", "Dateien")]
    assert rows(path) == expected
    assert rows(path, "de en") == [row[::-1] for row in expected]
    assert rows(path, "de") == [row[1:] for row in expected]
    with pytest.raises(CorpusError, match="no unit with en and fr"):
        rows(path, "en fr")
    with pytest.raises(CorpusError, match=r"not a valid PO file.*line 1"):
        rows(write("b.po", "plain text\n"))


def test_sgml(write, rows, tmp_path):
    write("test-src.en.sgm", '<doc>\n<seg id="1">R&regional &amp; a < b</seg><SEG>two\nlines</SEG>\n</doc>')
    write("test-ref.de.sgm", "<seg>eins</seg>\n<seg>zwei</seg>")
    assert rows(tmp_path / "test") == [("R&regional & a < b", "eins"), ("two lines", "zwei")]
    with pytest.raises(CorpusError, match="line 2: <seg> and </seg>"):
        rows(write("open.sgm", "<seg>a\n<seg>b</seg>"), "en")


def test_wmt_xml_pairs_by_id_with_the_first_reference(write, rows):
    path = write(
        "test.xml",
        """<dataset><collection><doc><hyp lang="de"><p><seg id="1">System</seg></p></hyp>
        <src lang="en"><p><seg id="1">one</seg><seg id="2">two</seg></p></src>
        <ref lang="de"><p><seg id="2">zwei</seg><seg id="1">eins</seg></p></ref>
        <ref lang="de"><p><seg id="1">anders</seg></p></ref></doc></collection></dataset>""",
    )
    assert rows(path) == [("one", "eins"), ("two", "zwei")]
    with pytest.raises(CorpusError, match="starts with <html>"):
        rows(write("page.xml", "<html><p/></html>"))


def test_unfinished_targets_are_passed_over(cases, write, rows):
    assert rows(cases / "unfinished.xlf") == [("Save the draft", "Entwurf speichern")]
    levels = {"1": "Draft", "2 a": "Translated", "2 b": "RejectedTranslation", "3": "ApprovedSignOff", "4": ""}
    marks = "".join(f'<mrk mtype="seg" mid="{mid.replace(" ", "_x0020_")}">{{0}} {mid}</mrk>' for mid in levels)
    definitions = "".join(f'<sdl:seg id="{mid}" conf="{level}"/>' for mid, level in levels.items())
    trados = (
        '<xliff xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"><file source-language="en" target-language="de">'
        f"<trans-unit><source/><seg-source>{marks.format('Part')}</seg-source><target>{marks.format('Teil')}</target>"
        f"<sdl:seg-defs>{definitions}</sdl:seg-defs></trans-unit></file></xliff>"
    )
    assert rows(write("a.sdlxliff", trados)) == [("Part 2 a", "Teil 2 a"), ("Part 3", "Teil 3")]


def test_a_po_file_is_read_in_its_declared_charset(cases, write, rows):
    assert rows(cases / "latin1.po") == [("Open the door", "Tür öffnen")]
    with pytest.raises(CorpusError, match="unknown charset ISO-0"):
        rows(write("a.po", (cases / "latin1.po").read_bytes().replace(b"8859-1", b"0")))


def test_control_characters_do_not_refuse_a_memory(cases, rows):
    assert [english for english, _ in rows(cases / "control-character.tmx")] == [
        "Close the lid.",
        "Send an e mail to us.",
        "Open the door. Then wait.",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
def test_control_characters_are_found_in_any_encoding_and_place(encoding, write, rows):
    english = "ч\x0bч&#31;ee&#x0001;s&#32;e\x1f&#x1F600;" * 9000
    assert rows(write("a.tmx", tmx(english).encode(encoding))) == [("ч чee s e😀" * 9000, "Käse")]
