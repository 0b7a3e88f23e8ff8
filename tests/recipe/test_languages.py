import pytest
from langcodes.registry_parser import parse_registry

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
        ("ro", ["mol", "ron"], ["ron"]),
        ("ar", ["ara", "arb", "arz"], ["ara"]),
        ("arb", ["ara", "arb"], ["arb"]),
        ("tw", ["aka_Latn", "twi_Latn"], ["twi_Latn"]),
        ("ak", ["aka_Latn", "twi_Latn"], ["aka_Latn"]),
        ("ps", ["pbt_Arab"], ["pbt_Arab"]),
        ("qu", ["quy_Latn"], ["quy_Latn"]),
        ("ff", ["fuv_Latn"], ["fuv_Latn"]),
        ("nso", ["ns", "no"], ["ns"]),
        ("fi", ["de", "<s>"], []),
    ],
)
def test_the_closest_codes(wanted, offered, best):
    assert languages.closest(wanted, offered) == best


def test_a_macrolanguage_includes_its_members_but_they_do_not_include_each_other():
    assert languages.includes("hbs", "hr") and languages.includes("msa", "id")
    assert not languages.includes("bs", "hr")


def test_no_family_of_languages_is_taken_for_a_single_one():
    families = [entry["Subtag"] for entry in parse_registry() if entry.get("Scope") in ("collection", "special")]
    assert not [code for code in [*families, "taw", "ROMANCE"] if languages.is_single_language(code)]
    assert languages.is_single_language("eu")


@pytest.mark.parametrize(("new", "nearest"), [("gsw", "de"), ("cv", "ru"), ("hsb", "de")])
def test_a_related_language_or_else_one_in_the_same_script_is_nearest(new, nearest):
    assert min(["ar", "ru", "de"], key=lambda code: languages.distance(new, code)) == nearest
