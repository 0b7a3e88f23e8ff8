"""Translating sentences so that what the model cannot read, or must not translate, comes out as it went in."""

import html
from collections import Counter
from collections.abc import Callable

import regex

from bt_hf.corpus.spans import find_spans, may_hold_spans
from bt_hf.decoding.decoder import Search
from bt_hf.decoding.masking import LETTER, MaskedSentence
from bt_hf.decoding.translator import OnProgress, Translation, Translator
from bt_hf.decoding.unreadable import Unreadable
from bt_hf.files import derived_seed

_CURRENCY = regex.compile(r"\p{Sc}")
_ENTITY = regex.compile(r"(?<=(\p{L})?)&#?\w{2,8};(?=(\p{L})?)")


def translate_protected(
    translator: Translator, sentences: list[str], search: Search, seed: int, on_progress: OnProgress | None = None
) -> list[Translation]:
    """Each call to the translator depends only on the text and on earlier results, so all ranks make the same."""
    texts = dict(enumerate(map(_with_whole_words, sentences)))
    found = _translate_masked(translator, texts, translator.would_lose, search, seed, on_progress)
    # "35 pounds" is a translation of £35, and "35 €" is not.
    swapped = {row: texts[row] for row in found if _swaps_currency(texts[row], found[row].text)}

    def is_kept(character: str) -> bool:
        return bool(_CURRENCY.match(character)) or translator.would_lose(character)

    found |= _translate_masked(translator, swapped, is_kept, search, derived_seed(seed, "currency"))
    return [found[row] if row in found else Translation(sentence, None) for row, sentence in enumerate(sentences)]


def _translate_masked(
    translator: Translator,
    sentences: dict[int, str],
    would_lose: Callable[[str], bool],
    search: Search,
    seed: int,
    on_progress: OnProgress | None = None,
) -> dict[int, Translation]:
    """A sentence with no language in it is left out."""
    unreadable = Unreadable(sentences.values(), translator.source, would_lose)
    masked = {
        row: MaskedSentence(sentence, unreadable)
        for row, sentence in sentences.items()
        if may_hold_spans(sentence) or unreadable.occurs_in(sentence)
    }
    texts = {
        row: masked[row].text() if row in masked else sentence
        for row, sentence in sentences.items()
        if (masked[row].has_language if row in masked else LETTER.search(sentence))
    }
    if on_progress and len(texts) < len(sentences):
        on_progress(len(sentences) - len(texts))
    found = _translated(translator, texts, search, seed, on_progress)
    # A model that drops a stand-in often makes up a word for it, so it gets the sentence again without that one.
    lost = {row: masked[row].lost_in(found[row].text) for row in masked if row in found}
    again = {row: masked[row].text(left_out=spans).strip() for row, spans in lost.items() if spans}
    found |= _translated(translator, again, search, derived_seed(seed, "again"))
    return found | {row: found[row]._replace(text=masked[row].restore(found[row].text)) for row in lost}


def _translated(
    translator: Translator, texts: dict[int, str], search: Search, seed: int, on_progress: OnProgress | None = None
) -> dict[int, Translation]:
    translations = translator.translate(list(texts.values()), search, seed, on_progress) if texts else []
    return dict(zip(texts, translations, strict=True))


def _with_whole_words(sentence: str) -> str:
    """An entity that is part of a word, as in "don&apos;t" or "caf&eacute;", is read as its character."""
    if "&" not in sentence:
        return sentence
    entities = {span.start for span in find_spans(sentence) if span.kind == "entity"}  # not those in an address

    def spelled(match: regex.Match[str]) -> str:
        character, neighbours = html.unescape(match[0]), match.groups()
        is_in_word = any(neighbours) if character.isalpha() else all(neighbours) and character in "'’\u00ad"
        return character if is_in_word and match.start() in entities else match[0]

    return _ENTITY.sub(spelled, sentence)


def _swaps_currency(source: str, translation: str) -> bool:
    if not _CURRENCY.search(source):
        return False
    ours, theirs = (Counter(_CURRENCY.findall(text)) for text in (source, translation))
    return bool(ours - theirs and theirs - ours)
