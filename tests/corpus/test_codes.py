import pytest


def memory(english, other, language="de"):
    return (
        f'<tmx><body><tu><tuv lang="en"><seg>{english}</seg></tuv>'
        f'<tuv lang="{language}"><seg>{other}</seg></tuv></tu></body></tmx>'
    )


def test_codes_that_stand_for_text_keep_it(cases, rows):
    assert rows(cases / "codes.xlf") == [
        ("You have {count} new messages from %s.", "Sie haben {count} neue Nachrichten von %s."),
        ("Close the valve before you leave.", "Schließen Sie das Ventil, bevor Sie gehen."),
        ("The parcel comes from Baker & Sons.", "Das Paket kommt von Baker & Sons."),
    ]
    assert rows(cases / "codes.tmx") == [
        ("Press {0} to start the pump.", "Drücken Sie {0}, um die Pumpe zu starten."),
        ("Weight five kilograms", "Gewicht fünf Kilogramm"),
        ("Read the manual before use.", "Lesen Sie die Anleitung vor Gebrauch."),
        ("Keep the device {1} away from water.", "Halten Sie das Gerät {1} von Wasser fern."),
    ]


@pytest.mark.parametrize(
    ("english", "german", "expected"),
    [
        ('<ph x="a"/> met <ph x="b"/>.', '<ph x="b"/> traf <ph x="a"/>.', ("{1} met {2}.", "{2} traf {1}.")),
        ("Press <ph>&lt;img src='a'></ph>.", "<ph>&lt;img src='a'></ph> drücken.", ("Press {1}.", "{1} drücken.")),
        ("<ph/>Stop.<ph/>Go.<ph/>", "<ph/>Halt. Los.", ("Stop. Go.", "Halt. Los.")),
        ("a <ph>&lt;b></ph>b<ph>&lt;/b></ph>", "a <ph>{\\b </ph>b<ph>}</ph>", ("a b", "a b")),
        ("one<ept>&lt;/b>&lt;/td></ept>two", "eins<ph type='lb'/>zwei", ("one two", "eins zwei")),
    ],
)
def test_codes_leave_no_hole_and_fuse_no_words(english, german, expected, write, rows):
    assert rows(write("a.tmx", memory(english, german))) == [expected]


def test_one_side_shows_that_a_code_is_a_word(write, rows):
    path = write("a.tmx", memory("<ph/> has joined.", "<ph/>が参加しました。", "ja"))
    assert rows(path, "en ja") == [("{1} has joined.", "{1}が参加しました。")]


def test_xliff_2_codes_name_their_text(write, rows):
    side = '<ph id="1" dataRef="d"/> <pc id="2">{}</pc> <ph id="3" equiv="€"/>'
    path = write(
        "a.xlf",
        '<xliff srcLang="en" trgLang="de"><file><unit><originalData><data id="d">%d</data></originalData><segment>'
        f"<source>{side.format('for')}</source><target>{side.format('für')}</target></segment></unit></file></xliff>",
    )
    assert rows(path) == [("%d for €", "%d für €")]
