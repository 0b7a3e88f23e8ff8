"""The spans of a text that are not language: inline tags, placeholders, addresses, paths and emoji.

Every repetition in the patterns is bounded, or starts only where a word starts, so a search takes linear time.
"""

import re
from collections import Counter
from functools import cache
from typing import Literal, NamedTuple, cast

import regex

from bt_hf.corpus.numbers import numbers_differ

Kind = Literal["tag", "placeholder", "entity", "address", "path", "emoji"]


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind
    text: str


_ATTRIBUTE = r"""
    [\w:.@\#*()\[\]-]{1,60}+\s?=\s?
    (?:\\?"[^"]{0,2000}+"|\\?'[^']{0,2000}+'|\{(?:[^{}]|\{[^{}]{0,200}+\}){0,200}+\}(?=[\s/>])|[^\s"'<>]{1,2000}+)
  | \{\.\.\.\w{1,60}+\}
"""
_FLAG = r"""
    (?:allowfullscreen|async|autofocus|autoplay|checked|controls|defer|disabled|download|hidden|itemscope|loop|multiple
      |muted|novalidate|open|readonly|required|reversed|selected|[a-z]{1,20}+(?:-[a-z]{2,20}+){1,4}+)(?![\w:.-]|\s?=)
"""
# A plain word is an attribute only after one that has a value. Otherwise "x<y and z>3" would hold a tag.
_TAG = rf"""
    </?(?:[A-Za-z][\w:.-]{{0,40}}+|\d{{1,2}}+)
    (?:\s++{_FLAG}){{0,30}}+
    (?:\s++(?:{_ATTRIBUTE})(?:\s++(?:{_ATTRIBUTE}|[\w:.-]{{1,60}}+)){{0,30}}+)?
    \s*+/?>
  | <!--(?:(?!-->|<!--).){{0,500}}+--> | <(?:!--|!(?i:doctype)|\?xml)[^<>]{{0,500}}+>
"""
# After a number, % is mostly a percent sign: "50%of", "5 %ige", "5%d'eau".
_PLACEHOLDER = r"""
    %% | (?<!\d)%[A-Za-z][A-Za-z0-9_]{2,40}+%(?![A-Za-z0-9\\%(])
  | (?<!\d)%(?:\d{1,2}\$|\(\w[\w ]{0,60}\))?[-+\#0,]{0,2}(?:\d{1,3}|\*)?(?:\.(?:\d{1,2}|\*))?(?:hh?|ll?|z)?
        [@cdeEfFgGiopsuxXr](?![A-Za-z])
  | %\d{1,2}\$[tT]?[A-Za-z] | %[ds](?![\p{Latin}'’])
  | (?<!\d\s?)%(?:(?:\(\w{1,60}\))?[ds]|[A-Za-z](?![\p{Latin}0-9]))
  | \{\{\{[^{}]{1,100}+\}\}\} | \{\{[^{}]{1,100}+\}\} | \{%[^{}]{1,100}%\} | [$%\#]\{[^{}]{1,100}+\}
  | \{\ ?[\w$.\[\]-]{0,60}+(?:\ \w{1,60}+|[:!,][^{}]{1,40}+)?\ ?\}
  | <%[^<>]{1,200}%> | <\?(?:php|=)[^<]{1,200}?\?>
  | (?<![A-Za-z0-9])\$(?:[A-Za-z_][A-Za-z0-9_]{3,60}+|\([A-Za-z_][\w.]{0,60}+\))
  | \\[nrt]
"""
_ENTITY = r"&(?:[A-Za-z]{2,8}\d{0,2}|\#\d{1,7}|\#[xX][0-9A-Fa-f]{1,6});"
# Not \w: in Chinese or Thai the sentence goes on after an address without a space.
_NAME = r"[\p{Latin}\p{Cyrillic}\p{Greek}0-9_]"
_URL_PART = rf"(?:{_NAME}|[-+=/\#%&@~$*|]|\({_NAME}{{1,100}}+\)|\{{{{1,2}}{_NAME}{{1,100}}+\}}{{1,2}})"
_URL_REST = rf"(?:[.,:;!?']{{0,3}}+{_URL_PART})"  # punctuation at the end belongs to the sentence
_DOTTED = rf"{_NAME}++(?:[.+-]{_NAME}++){{0,12}}"
_WORD_START = rf"(?<!{_NAME})"
# Not "it", "at" or "in", which more often start a sentence that lacks its space.
_DOMAINS = "com|org|net|edu|gov|info|io|eu|au|br|ca|ch|cn|cz|de|fr|jp|nl|pl|ru|uk"
_ADDRESS = rf"""
    {_WORD_START}(?:
        (?:[A-Za-z]{{2,10}}://|www\.){_URL_REST}++
      | {_DOTTED}@{_NAME}++(?:[.-]{_NAME}++)++
      | {_DOTTED}\.(?:{_DOMAINS})(?:\.[a-z]{{2}})?(?!{_NAME})(?:/{_URL_REST}*+)?
      | @{_NAME}{{2,}}+
    )
"""
_FILE = rf"\.?{_NAME}++(?:[.+-]{_NAME}++)*+"
_EXTENSIONS = """
    txt|md|pdf|docx?|xlsx?|pptx?|csv|tsv|json|xml|ya?ml|toml|html?|css|jsx?|tsx?|py|sh|cpp|java|php|sql|exe|dll|ini|cfg
  | conf|log|zip|gz|png|jpe?g|gif|svg|mp[34]|wav
"""
_PATH = rf"""
    {_WORD_START}(?:
        (?:[A-Za-z]:|\\|%[A-Za-z]{{2,20}}%|HK[A-Z_]{{2,20}})\\(?:{_FILE}(?:\ \(?{_FILE}\)?){{0,2}}\\)*+(?:{_FILE})?
      | (?<![/<)])(?:(?:~|\.\.?)(?:/{_FILE})++|(?=/(?:[a-z]|Users|Library|Applications|Volumes))(?:/{_FILE}){{2,}}+)/?
      | (?:{_DOTTED}+[/\\]){{0,12}}+{_DOTTED}\.(?:{_EXTENSIONS})(?!{_NAME})
    )
"""
_EMOJI = r"""
    (?:(?![©®™](?!\ufe0f))\p{Extended_Pictographic}|\p{Regional_Indicator}|[0-9\#*]\ufe0f?\u20e3)
    (?:\p{Extended_Pictographic}|\p{Regional_Indicator}|\p{Emoji_Modifier}|[\u200d\ufe0f\U000e0020-\U000e007f])*+
"""
_PATTERNS: dict[Kind, str] = {
    "tag": _TAG,
    "placeholder": _PLACEHOLDER,
    "entity": _ENTITY,
    "address": _ADDRESS,
    "path": _PATH,
    "emoji": _EMOJI,
}
_TELLTALE = re.compile(r"[<%${&@/\\\u203c-\u2bff\u3030\u303d\u3297\u3299\ufe0f\U0001f000-\U0001ffff]")
_DOT_IN_WORD = re.compile(r"\.(?:[a-z]{2}|(?<=www\.))")
_MUST_AGREE: dict[Kind, str] = {
    "placeholder": "placeholders differ",
    "tag": "tags differ",
    "address": "addresses differ",
    "path": "addresses differ",
}


def may_hold_spans(text: str) -> bool:
    """False for nearly all plain text, and far cheaper than a search."""
    return bool(_TELLTALE.search(text) or _DOT_IN_WORD.search(text))


def find_spans(text: str) -> list[Span]:
    """In order, and without overlaps."""
    if not may_hold_spans(text):
        return []
    return [Span(hit.start(), hit.end(), cast(Kind, hit.lastgroup), hit[0]) for hit in _pattern().finditer(text)]


def without_spans(text: str) -> str:
    """The text with a space for each span."""
    return _pattern().sub(" ", text) if may_hold_spans(text) else text


def conflict(source: str, target: str) -> str | None:
    """Why the two cannot be translations of each other, if their spans or their numbers show it."""
    ours, theirs = (Counter((span.kind, span.text) for span in find_spans(text)) for text in (source, target))
    if ours or theirs:
        for kind, text in (ours - theirs) + (theirs - ours):
            # A span can read differently in its context: "Amazon.com" is not one in "Amazon.comin".
            if kind in _MUST_AGREE and source.count(text) != target.count(text):
                return _MUST_AGREE[kind]
        source, target = without_spans(source), without_spans(target)
    return "numbers differ" if numbers_differ(source, target) else None


@cache
def _pattern() -> regex.Pattern[str]:
    return regex.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()), regex.VERBOSE)
