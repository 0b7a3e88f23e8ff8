"""What translation memories share: units that hold a text for each of several language codes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from bt_hf.corpus.columns import match_codes
from bt_hf.corpus.files import File, Row
from bt_hf.errors import CorpusError

Unit = dict[str, str]


def read(units: Iterable[Unit], file: File, languages: Sequence[str]) -> Iterator[Row]:
    """The units that have every language. The others are no pairs, and are only counted."""
    offered: set[str] = set()

    @lru_cache(maxsize=1024)
    def match(codes: tuple[str, ...]) -> list[str]:
        offered.update(codes)
        return [code for code in match_codes(codes, languages, file.source, str(file)) if code]

    complete = incomplete = 0
    for unit in units:
        codes = match(tuple(unit))
        if len(set(codes)) == len(languages):
            complete += 1
            yield [unit[code] for code in codes]
        else:
            incomplete += 1
    wanted = " and ".join(languages)
    if not complete:
        found = f"Its finished text is in {', '.join(sorted(offered)[:20])}" if offered else "It has no units"
        raise CorpusError(
            f"{file} has no unit with {wanted}. {found}. Check the languages and the `format`, "
            "or give the file's own codes as `columns`."
        )
    if incomplete:
        file.notes.append(f"{file}: passed over {incomplete:,} of its units, for lack of finished text in {wanted}.")


def other_language(code: str, file: File, languages: Sequence[str]) -> str:
    """For a bilingual file that names one of its languages: the code to give the other."""
    matched = match_codes([code], languages, file.source, str(file))
    others = [language for language, match in zip(languages, matched, strict=True) if not match]
    return others[0] if len(others) == 1 else "und"
