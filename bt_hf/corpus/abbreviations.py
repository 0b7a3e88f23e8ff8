"""Whether a full stop ends its sentence, or only an abbreviation or an ordinal number.

Languages are given by their shortest codes.
"""

import re
from functools import cache

_ORDINALS_END_IN_A_STOP = "bs cs da de et eu fi fo hr hu is lb lv nn no pl sk sl sr tr"
_ORDINAL = re.compile(r"(?:\d{1,3}\.?[-–/])?\d{1,3}|[IVX]{1,6}")
_CONSONANTS = re.compile(r"(?i:[b-df-hj-np-tv-xzčďľňřšťžłńśźżбвгджзйклмнпрстфхцчшщ]){1,5}")
_DOTTED = re.compile(r"(?:[^\W\d_]{1,3}\.-?)+[^\W\d_]{1,3}")  # e.g, Ph.D
_UNITS = {"cm", "dl", "kg", "km", "kw", "kwh", "mg", "ml", "mm", "mph", "mmhg", "nm", "pm", "hz", "khz", "mhz", "ghz"}

# These add to sentencex's lists. Those with no vowel, such as "zzgl" or "Ms", are known by their shape.
_ABBREVIATIONS = {
    "": "al approx ca cf etc excl fig incl ing inkl max min prof resp sen subsp tel vol",
    "cs": "apod doc hod kap mil např obr odst popř pozn resp tab tis",
    "da": "ang ekskl evt iflg kap mia mio osv pga",
    "de": "abb abs abt allg anh anl anm aufl ausg bes betr bspw bzgl chem dipl ebd ehem eigtl einschl engl europ "
    "evtl exkl franz frz geb gegr gem gest hrsg insb insbes insg ital jew kap kath lat lfd med mind mio "
    "österr pkt prakt rer sog stellv tab urspr usw verh versch vorauss zit zus zzgl",
    "en": "appt assn assoc ave capt co col corp dept esp est gen gov govt inc misc pp ref rep rev sec univ viz",
    "es": "aprox art avda dra dpto ej ing lic núm pág sra srta ud uds",
    "fi": "em esim huom ns vrt",
    "fr": "apr art av chap coll env ex hab mme mlle réf éd",
    "hu": "ifj ill özv ún ford",
    "it": "art avv dott ecc pag sig",
    "nl": "bijv blz dhr enz evt mevr ong",
    "pl": "art godz im inż np ok por tys ul ust zob",
    "pt": "aprox art av dra exmo pág sra",
    "ru": "англ букв гор доц им коп напр обл пер проф рис руб табл тыс ул",
    "tr": "av cad doç mah sok örn",
}
_GERMAN_ENDINGS = ("str", "pl", "tl", "gl")  # Hauptstr, monatl, zuzügl: no whole word ends so

# Words that have a capital only at the start of a sentence.
_OPENERS = {
    "cs": "a ale do je jeho jak když na nyní od pak po podle pro přesto ta tak ten to v ve z za",
    "da": "da de den der det du efter en et han hun i jeg men nu og på så vi",
    "de": "aber alle allein allerdings als also am an andere auch auf aus außerdem bei beide beim bereits bis bisher "
    "bitte da dabei dadurch dafür dagegen daher damals damit danach dann daran darauf darin darüber darum das "
    "dass davon dazu dem den denn dennoch der deren derzeit des deshalb die dies diese diesem diesen dieser "
    "dieses doch dort du durch ein eine einem einen einer eines einige er erst es etwa für gegen gleichzeitig "
    "heute hier hingegen ich ihr ihre im immer in insgesamt inzwischen ist jede jeder jedoch jetzt kein keine laut man "
    "mehr mein meine mit nach nachdem neben nicht noch nun nur ob obwohl oder ohne schon seit seitdem sein seine "
    "sie so sollte später trotz trotzdem um und unser unsere unter viele vom von vor warum was wegen weil weitere "
    "wenn wer wie wir wo während zu zudem zum zur zuletzt zuvor zwar über",
    "en": "a after also an and as at but for he her his how however i if in it its many my now on our she so some "
    "that the their then there these they this those we what when why yet you",
    "fi": "ei hän he ja jos kun me minä mutta myös nyt se sen siksi sitten tämä",
    "hr": "a ali ako da i kad mi na nakon on ona oni ovo prema to u za",
    "hu": "a az azonban de egy ez ezt és ha is majd mi most nem ő",
    "no": "da de den der det du en et etter han hun i jeg men nå og på så vi",
    "pl": "a ale do jak jednak jest na nie od on ona po potem ten to w we z za",
    "tr": "ama ancak ben bir biz bu daha o sonra şimdi ve",
}
_SHORTEST_WHOLE_WORD = 4  # most languages shorten words freely, and English does not


def ends_sentence(word: str, following: str, language: str) -> bool:
    """`word` stands before the stop, and `following` is the next word, which has a capital or no case."""
    if opens_sentence(following, language):
        return True
    is_ordinal = language in _words(_ORDINALS_END_IN_A_STOP) and _ORDINAL.fullmatch(word)
    return not (is_ordinal or _is_abbreviation(word, language))


def opens_sentence(word: str, language: str) -> bool:
    return word[:1].isupper() and word.lower() in _words(_OPENERS.get(language, ""))


def is_whole_word(word: str, language: str) -> bool:
    """Whether it is safe to end a sentence here although a small letter follows."""
    is_long_enough = len(word) >= _SHORTEST_WHOLE_WORD or (language == "en" and len(word) > 2)
    return is_long_enough and word.isalpha() and word[1:].islower() and not _is_abbreviation(word, language)


def _is_abbreviation(word: str, language: str) -> bool:
    small = word.lower()
    if small in _words(_ABBREVIATIONS[""]) or small in _words(_ABBREVIATIONS.get(language, "")):
        return not word.isupper()
    if language == "de" and small.endswith(_GERMAN_ENDINGS):
        return True
    if len(word) == 1:  # a capital may as well end a sentence, as in "vitamin D"
        return word.islower()
    has_no_vowel = _CONSONANTS.fullmatch(word) and word[1:].islower() and small not in _UNITS
    return bool(has_no_vowel or (_DOTTED.fullmatch(word) and word.isascii()))


@cache
def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())
