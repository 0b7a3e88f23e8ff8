"""Whether two texts state different numbers, whatever their languages' ways of writing them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\d+(?:[.,٫٬]\d+|['’\s]\d{3}(?!\d))*")
_GROUP = re.compile(r"\d+")
# Words that count in tens of thousands, so that 2 million is 200万 or 20 lakh.
_OTHER_SCALE = re.compile(r"\s?(?:[多余]?[百千万萬亿億兆백천만억조]|lakh|crore|लाख|करोड़|หมื่น|แสน|พัน)")


class _Number(NamedTuple):
    whole: set[str]  # the ways to write it without separators
    parts: list[set[str]]  # the same for each group of digits, if it may be a time, a date or a list


def numbers_differ(first: str, second: str) -> bool:
    """Each text has a number that the other lacks. One such number is not enough, since 5 may be "five"."""
    if not (_DIGIT.search(first) and _DIGIT.search(second)):
        return False
    ours, theirs = list(_numbers(first)), list(_numbers(second))
    return _has_stray(ours, theirs) and _has_stray(theirs, ours)


def _has_stray(ours: list[_Number], theirs: list[_Number]) -> bool:
    known = {form for number in theirs for forms in (number.whole, *number.parts) for form in forms}
    return not all(whole & known or (parts and all(part & known for part in parts)) for whole, parts in ours)


def _numbers(text: str) -> Iterator[_Number]:
    for match in _NUMBER.finditer(text):
        groups = ["".join(str(int(digit)) for digit in group) for group in _GROUP.findall(match[0])]
        digits = "".join(groups)
        in_thousands = all(len(group) == 3 for group in groups[1:])
        whole = _forms(digits)
        if not in_thousands or digits.endswith("000") or _OTHER_SCALE.match(text, match.end()):
            significant = digits.strip("0")  # 1.5 million is 1,500,000, and 2.50 is 2.5
            whole |= {significant + "0" * zeros for zeros in range(4)}
        is_one_number = in_thousands and " " not in match[0]
        is_decimal = len(groups) == 2 and len(groups[1]) == 1
        yield _Number(whole, [] if is_one_number or is_decimal else [_forms(group) for group in groups])


def _forms(digits: str) -> set[str]:
    digits = digits.lstrip("0")
    forms = {digits}
    if len(digits) == 2 and "12" < digits <= "24":  # 20 Uhr is 8 pm
        forms.add(str(int(digits) - 12))
    if len(digits) == 4 and digits[:2] == "19" and digits[3] == "0":  # the 1990s are "die 90er"
        forms.add(digits[2:])
    return forms
