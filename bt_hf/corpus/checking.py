"""The look at a corpus that comes before any long work."""

from collections import deque
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from bt_hf.corpus.counts import Reason
from bt_hf.corpus.formats import read_part
from bt_hf.corpus.misalignment import misaligned_error
from bt_hf.corpus.pairing import paired
from bt_hf.corpus.reading import DROP_REASON, ROW_ID, Document, describe, documents, row_schema
from bt_hf.corpus.references import column_name
from bt_hf.corpus.repair import repair
from bt_hf.errors import CorpusError
from bt_hf.recipe.sources import Source
lazy from bt_hf.corpus.formats.any_xml import further_references

_MIN_MISALIGNED = 10  # published test sets have a few lines whose sentences the translator moved


def check(sources: Sequence[Source], languages: Sequence[str]) -> None:
    """Raise unless the sources exist, parse, line up and are in these languages. Pipes stay unread."""
    for source in paired(sources, languages):
        files = [document for document in documents(source, languages) if not document.is_pipe]
        for document in files:
            if len(document.part) > 1:
                deque(read_part(document.part, languages), maxlen=0)  # unequal lengths show only at the end
        have_text = [document.check_start() for document in files]
        if files and not any(have_text):  # one empty shard among many is no fault
            raise _no_text([source])


def read_whole(sources: Sequence[Source], languages: Sequence[str]) -> pa.Table:
    """A dev or test set, unfiltered: a column for each language, and one for each further reference."""
    sources = paired(sources, languages)
    check(sources, languages)
    tables = [_as_table(document, languages) for source in sources for document in documents(source, languages)]
    table = pa.concat_tables(tables, promote_options="default")
    if not table.num_rows:
        raise _no_text(sources)
    return table


def _as_table(document: Document, languages: Sequence[str]) -> pa.Table:
    rows = pa.Table.from_batches(document.batches(), row_schema(languages))
    lines = rows.filter(pc.equal(rows[DROP_REASON], Reason.MISALIGNED.value))[ROW_ID]
    if len(lines) >= _MIN_MISALIGNED:
        raise misaligned_error(document.name, lines[0].as_py(), len(lines), len(rows))
    table = rows.select(languages)
    if len(languages) == 2 and document.part and document.part[0].format == "xml":
        for number, texts in enumerate(further_references(document.part[0], languages), 2):
            column = [repair(texts[row_id - 1]) or None for row_id in rows[ROW_ID].to_pylist()]
            table = table.append_column(column_name(languages[1], number), pa.array(column, pa.string()))
    return table


def _no_text(sources: Sequence[Source]) -> CorpusError:
    return CorpusError(f"There is no text in {describe(sources)}: it is empty, or holds only a header.")
