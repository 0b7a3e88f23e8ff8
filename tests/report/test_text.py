import pytest

from bt_hf.report import text


@pytest.mark.parametrize(
    ("code", "lang", "direction"), [("ara", "ar", "rtl"), ("zho_Hant", "zh-Hant", "auto"), ("xx", "und", "auto")]
)
def test_a_language_gives_its_tag_and_direction(code, lang, direction):
    assert text.language_attributes(code) == {"lang": lang, "dir": direction}


def test_scripts_without_spaces_are_compared_by_character():
    assert text.marked("我喜欢猫。", "我喜欢狗。", "zh") == [("我喜欢", False), ("猫", True), ("。", False)]


def test_figures():
    assert [text.clock(59.6), text.clock(90_000)] == ["0:01:00", "25:00:00"]
    assert [text.signed(-0.01), text.signed(-1)] == ["+0.0", "−1.0"]
    assert [text.share(1, 10_000), text.share(0, 0)] == ["<0.1%", "0.0%"]
