import pytest

from bt_hf.recipe import languages


@pytest.mark.parametrize("code", ["de", "DE-de", "deu", "ger", "deu_Latn", "de_DE"])
def test_german_however_it_is_written(code):
    assert languages.base(code) == "de"


@pytest.mark.parametrize(
    ("wanted", "offered", "best"),
    [
        ("pt", ["por", "pob"], ["por"]),
        ("pt-BR", ["por", "pob"], ["pob"]),
        ("zh", ["zho_Hant", "zho_Hans"], ["zho_Hans"]),
        ("zh", ["cmn", "cmn_Hans", "cmn_Hant", "yue_Hans"], ["cmn_Hans"]),
        ("pt-BR", ["pt", "pt_br", "pt_BR"], ["pt_BR"]),
        ("zh-TW", ["zho_Hant", "zho_Hans"], ["zho_Hant"]),
        ("no", ["nno_Latn", "nob_Latn"], ["nob_Latn"]),
        ("ar", ["arb_Latn", "arb_Arab", "ary_Arab"], ["arb_Arab"]),
        ("fr", ["fr_CA", "fr", "fr_BE"], ["fr"]),
        ("en", ["en_XX", "de_DE"], ["en_XX"]),
        ("fr", ["fr_CA", "fr_BE"], ["fr_CA", "fr_BE"]),
        ("fi", ["de", "<s>"], []),
    ],
)
def test_the_closest_codes(wanted, offered, best):
    assert languages.closest(wanted, offered) == best


def test_a_macrolanguage_includes_its_members_but_they_do_not_include_each_other():
    assert languages.includes("hbs", "hr") and languages.includes("msa", "id")
    assert not languages.includes("bs", "hr")
