"""Language codes as people write them: `de`, `DE-de`, `deu`, `deu_Latn`."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from langcodes import Language, LanguageTagError, tag_distance
from langcodes.data_dicts import MACROLANGUAGES

# OPUS and M2M-100 spell a few languages and varieties their own way.
_UNUSUAL_CODES = {"pob": "pt-BR", "jap": "ja", "ns": "nso"}
# The variety that stands for a macrolanguage in NLLB, where the standard has no preference or another one.
_USUAL_VARIETIES = {"nb": "no", "pbt": "ps", "quy": "qu", "fuv": "ff"}
# Groups whose English name does not end in "languages". In OPUS, `taw` is the Tai family.
_FAMILIES = {"bh", "cpe", "cpf", "cpp", "crp", "euq", "him", "hyx", "jpx", "qwe", "taw", "zhx", "zxx"}
_NO_REGION = "_XX"  # as in mBART's `en_XX`
_UNRELATED = 1_000  # further than any two tags are
_SCRIPTS_WITHOUT_SPACES = {"Hans", "Hant", "Jpan", "Thai", "Laoo", "Khmr", "Mymr", "Tibt"}


@cache
def parse(code: str) -> Language | None:
    """The language that a code names, or None if it names none."""
    code = code.strip().removesuffix(_NO_REGION)
    try:
        language = Language.get(_UNUSUAL_CODES.get(code, code)).prefer_macrolanguage()
    except LanguageTagError:
        return None
    return language if language.language and Language.make(language.language).is_valid() else None


def base(code: str) -> str:
    """The shortest code of the language, without script or region. An unknown code stays as it is."""
    language = parse(code)
    name = language.language if language and language.language else code.strip().removesuffix(_NO_REGION).lower()
    return _USUAL_VARIETIES.get(name, name)


def same_language(first: str, second: str) -> bool:
    return base(first) == base(second)


def includes(code: str, member: str) -> bool:
    """Whether `code` is that language, or a macrolanguage of it, as `hbs` is of `hr`."""
    macrolanguage = MACROLANGUAGES.get(base(member))
    return same_language(code, member) or (macrolanguage is not None and same_language(code, macrolanguage))


def script(code: str) -> str | None:
    """The ISO 15924 script that the code names, or else the language's usual one."""
    language = parse(code)
    return language.maximize().script if language else None


def written_without_spaces(code: str) -> bool:
    return script(code) in _SCRIPTS_WITHOUT_SPACES


def english_name(code: str) -> str:
    language = parse(code)
    return language.language_name() if language else code


def is_single_language(code: str) -> bool:
    """False for unknown codes and for families, such as `roa` and `mul`."""
    if parse(code) is None or _language_part(code) in _FAMILIES:
        return False
    return not english_name(code).endswith("languages")


def three_letters(code: str) -> str:
    """The ISO 639-3 code. An unknown code stays as it is."""
    with suppress(LookupError, LanguageTagError):
        return Language.get(_language_part(code), normalize=False).to_alpha3()
    return _language_part(code)


def distance(first: str, second: str) -> int:
    """Small for a language that its readers may know too, and smaller in the same script than in another."""
    ours, theirs = parse(first), parse(second)
    return tag_distance(ours, theirs) if ours and theirs else _UNRELATED


def closest(wanted: str, offered: Iterable[str]) -> list[str]:
    """The offered codes that fit `wanted` best: none if the language is absent, several on a tie."""

    def fit(code: str) -> tuple[bool, ...]:
        """From the weightiest likeness to the slightest."""
        ours, theirs = parse(wanted), parse(code)
        spelling, their_spelling = wanted.replace("_", "-"), code.replace("_", "-")
        region, their_region = ours and ours.territory, theirs and theirs.territory
        return (
            their_spelling == spelling,
            their_spelling.lower() == spelling.lower(),
            script(code) == script(wanted),
            their_region == region,
            not their_region,
            bool(theirs and theirs.script),
            # `ron` rather than `mol` for `ro`, and `ara` rather than `arb` for `ar`.
            _language_part(code) == three_letters(wanted),
        )

    fits = {code: fit(code) for code in offered if same_language(code, wanted)}
    return [code for code in fits if fits[code] == max(fits.values())]


def _language_part(code: str) -> str:
    return code.strip().lower().replace("_", "-").partition("-")[0]
