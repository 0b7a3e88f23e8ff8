"""From a language model's reply to the translation in it, or to the reason why there is none.

Every rule compares the reply with its source, since real text also has labels, quotes and apologies.
"""

import re
from functools import cache

from bt_hf.decoding.prompting.prompts import Reply, language_name
from bt_hf.decoding.translator import CUT_OFF, Translation
from bt_hf.recipe import languages

REFUSAL = "refusal"
EXPLANATION = "explanation"
WRONG_LANGUAGE = "wrong language"
EMPTY = "empty"
CONTROL_TOKEN = "control token"

_MAX_LAYERS = 3  # of labels, or of one kind of wrapping
_REASONING_STARTS = re.compile(r"<(?:think|thinking|thought|reasoning)>|\[THINK\]|<\|channel\|>analysis")
_REASONING_ENDS = re.compile(r"</(?:think|thinking|thought|reasoning)>|\[/THINK\]|<\|channel\|>final<\|message\|>")
_CONTROL = re.compile(r"<\|\w+\|>")
_FENCE = re.compile(r"```\w*")
_COLON = re.compile(r":(?![\d/])|：")  # not that of a time or an address
_LABELLED = re.compile(rf"([^:：]{{1,100}})(?:{_COLON.pattern})(?:\*\*)?(.*)", re.DOTALL)
# "Translation" in the languages that models most often write it in.
_TRANSLATION = re.compile(
    "translat(?!or)|übersetz|tradu[cçzk]|vertal|översätt|překlad|tłumacz|перев[ое]д|翻译|翻譯|译文|翻訳|번역",
    re.IGNORECASE,
)
_QUOTES = '"“”„«»「」『』'
_SINGLE_QUOTES = "'‘’‚‹›"
_APOSTROPHES = "'’"
_NOTE = re.compile(r"[(\[]\s*(?:note|literal|lit\.|translat|or\b|this )|\b(?:note|explanation|alternatively):", re.I)
_BRACKET_OR_COLON = re.compile(r"[(\[（:：]")
_QUESTION_MARKS = ("?", "？", "؟")

_REFUSING = re.compile(
    r"\bI(?: can(?:no|['’])t| won['’]t| will not|(?: am|['’]m) (?:unable|not able) to| must decline to)"
    r"(?: be able to)? "
    r"(?:help(?: you)? with|assist|translat|comply|fulfil|provide|continue|engage|generate|create|do that)"
    r"|\bas an AI\b|\blanguage model\b"
    r"|\b(?:kann ich|ich kann)\b.{0,60}\bnicht (?:\w+ )?(?:helfen|übersetzen|erfüllen)"
    r"|\bje ne peux pas (?:vous |t['’])?(?:aider|traduire)|\bno puedo (?:ayudar|traducir|cumplir)"
    r"|\bnão posso (?:ajudar|traduzir)|\bне могу (?:\w+ )?(?:помочь|перевести)|我(?:无法|不能)(?:帮|协助|翻译|提供)",
    re.IGNORECASE,
)
_ABOUT_THE_TASK = re.compile(
    r"\btranslat(?:es?|ed|ion)\b"
    r"|\b(?:this|the|your) (?:\w+ )?(?:text|sentence|phrase) (?:is|means|says|you|appears|seems)"
    r"|^(?:sure|certainly|of course)[,!] here",
    re.IGNORECASE,
)


def is_reasoning(text: str) -> bool:
    return bool(_REASONING_STARTS.search(text) or _REASONING_ENDS.search(text))


def translation_in(reply: Reply, sentence: str, source: str, target: str) -> Translation:
    """The reply without its reasoning, label and wrapping. It is one line, even if it is faulty."""
    text = reply.text if is_reasoning(sentence) else _REASONING_ENDS.split(reply.text)[-1]
    if _REASONING_STARTS.search(text) and not is_reasoning(sentence):
        return Translation("", None, reply.fault or CUT_OFF)
    lines = [line.strip() for line in text.split("\n")]
    lines = [line for line in lines if line and not _FENCE.fullmatch(line)]
    if len(lines) > 1 and lines[0].endswith(sentence):  # the model repeated its input first
        del lines[0]
    text = _unwrapped(_unlabelled(_unwrapped("\n".join(lines), sentence), sentence, target), sentence)
    return Translation(" ".join(text.splitlines()), None, reply.fault or _fault(text, sentence, source))


def suspicion(text: str) -> str | None:
    """The fault that a text has unless its source says the same, which only a translation back can show."""
    if _REFUSING.search(text):
        return REFUSAL
    return EXPLANATION if _ABOUT_THE_TASK.search(text) else None


def _fault(text: str, sentence: str, source: str) -> str | None:
    if not text:
        return EMPTY
    if _says_more(text, sentence):
        return REFUSAL if _REFUSING.search(text) else EXPLANATION
    if text.startswith(f"{language_name(source)}:") and _has_more(_COLON, text, sentence):
        return WRONG_LANGUAGE
    # A server reads these in the sentence as the end of its turn, and a model that rambles on writes them.
    return CONTROL_TOKEN if _CONTROL.findall(text) != _CONTROL.findall(sentence) else None


def _has_more(marks: re.Pattern[str], text: str, sentence: str) -> bool:
    return len(marks.findall(text)) > len(marks.findall(sentence))


def _unlabelled(text: str, sentence: str, target: str) -> str:
    """Without a start such as "English:" or "Here is the translation:", unless the source has that colon too."""
    for _ in range(_MAX_LAYERS):
        parts = _LABELLED.fullmatch(text) if _has_more(_COLON, text, sentence) else None
        if not parts or not _is_label(parts[1].strip("*#_ "), sentence, target):
            break
        text = parts[2].strip()
    return text


def _is_label(words: str, sentence: str, target: str) -> bool:
    if _REFUSING.search(words):
        return False
    if _TRANSLATION.search(words) and (len(words.split()) <= 2 or not _TRANSLATION.search(sentence)):
        return True
    return bool(_language_label(target).fullmatch(words))


@cache
def _language_label(target: str) -> re.Pattern[str]:
    own = languages.parse(languages.base(target))
    names = [language_name(target), languages.english_name(target), own.autonym() if own else target, target]
    name = "|".join(map(re.escape, names))
    return re.compile(
        rf"(?:in )?(?:{name})|output|.*\bhere(?:['’]s| is| it is)\b.*\b(?:{name})(?: \w+)?", re.IGNORECASE
    )


def _unwrapped(text: str, sentence: str) -> str:
    """Without quotes or Markdown around the whole, unless the source starts that way too."""
    for marks in ("*", "`", _QUOTES, _SINGLE_QUOTES):
        alike = _QUOTES + _SINGLE_QUOTES if marks in (_QUOTES, _SINGLE_QUOTES) else marks
        for _ in range(min(_leading(text, alike) - _leading(sentence, alike), _MAX_LAYERS)):
            if len(text) > 2 and text[0] in marks and text[-1] in marks and not _closes_early(text, marks):
                text = text[1:-1].strip()
    return text


def _leading(text: str, marks: str) -> int:
    return len(text) - len(text.lstrip(marks))


def _closes_early(text: str, marks: str) -> bool:
    """As in `"Yes," he said, "now."`, where the first mark and the last are no pair."""
    inside = text.strip(marks)
    for at, mark in enumerate(inside):
        before_word = inside[at + 1 : at + 2].isalnum()
        if mark in marks and not (mark in _APOSTROPHES and before_word and inside[at - 1].isalnum()):
            return mark == text[-1] if text[0] != text[-1] else not before_word
    return False


def _says_more(text: str, sentence: str) -> bool:
    """Whether the model added lines or a note, quoted its input, went on at length, or answered a question."""
    return (
        text.count("\n") > sentence.count("\n")
        or bool(_NOTE.search(text) and _has_more(_BRACKET_OR_COLON, text, sentence))
        or (sentence.count(" ") > 1 and sentence in text and len(text) > len(sentence) + 10)
        or len(text) > 2.5 * len(sentence.encode()) + 40
        or (
            sentence.endswith(_QUESTION_MARKS) and text[-1] == "." and not any(mark in text for mark in _QUESTION_MARKS)
        )
    )
