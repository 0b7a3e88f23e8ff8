"""Whether a translator has finished a translation, in XLIFF's terms and in those of the common tools."""

from bt_hf.corpus.formats.markup import Element

_REVIEWED = {"final", "signed-off"}
_GUESSES = {"fuzzy-match", "mt-suggestion", "tm-suggestion", "leveraged-mt"}
_TRADOS_CONFIRMED = {"Translated", "ApprovedTranslation", "ApprovedSignOff"}
_MEMOQ_STATUS = "{MQXliff}status"
_MEMOQ_UNFINISHED = {
    "NotStarted", "PreTranslated", "PartiallyEdited", "AssembledFromFragments", "MachineTranslated", "Rejected",
}  # fmt: skip
_PHRASE_CONFIRMED = "{http://www.memsource.com/mxlf/2.0}confirmed"


def is_unfinished_1(unit: Element, target: Element) -> bool:
    """For XLIFF 1.2. A target that states nothing counts as finished."""
    state, qualifier = target.get("state", ""), target.get("state-qualifier", "")
    if unit.get("approved") == "yes" or state in _REVIEWED:
        return False
    return (
        state == "new"
        or state.startswith("needs-")
        or any(word in state for word in ("rejected", "machine", "draft"))  # a tool's own, such as x-machine-translated
        or qualifier in _GUESSES
        or qualifier.startswith("rejected-")
        or unit.get(_MEMOQ_STATUS) in _MEMOQ_UNFINISHED
        or unit.get(_PHRASE_CONFIRMED) == "0"
    )


def is_unfinished_2(segment: Element) -> bool:
    """For XLIFF 2. A missing state means `initial` too, but most tools that write finished text leave it out."""
    return segment.get("state") == "initial"


def trados_drafts(unit: Element) -> set[str]:
    """The segments that Trados has not confirmed, as their marks name them."""
    definitions = unit.iterfind("{*}seg-defs/{*}seg")
    # A segment that was split is "1 a" in its definition, and "1_x0020_a" in its mark.
    return {seg.get("id", "").replace(" ", "_x0020_") for seg in definitions if is_unconfirmed(seg.get("conf", ""))}


def is_unconfirmed(trados_level: str | None) -> bool:
    return trados_level is not None and trados_level not in _TRADOS_CONFIRMED
