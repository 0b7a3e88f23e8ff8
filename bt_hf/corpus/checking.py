"""The look at a corpus that comes before any long work."""

from collections.abc import Sequence

import pyarrow as pa

from bt_hf.corpus.direction import check_direction
from bt_hf.corpus.formats import hub, parallel, read_part
from bt_hf.corpus.lines import tidy
from bt_hf.corpus.locating import locate
from bt_hf.corpus.reading import ROW_ID, Document, describe, documents, first_rows, part_name, row_schema, tidy_rows
from bt_hf.corpus.references import column_name
from bt_hf.errors import CorpusError
from bt_hf.recipe.sources import Source


def check(sources: Sequence[Source], languages: Sequence[str]) -> None:
    """Raise unless the sources exist, parse, line up and are in these languages. Pipes stay unread."""
    for source in sources:
        if hub.is_dataset(source):
            samples = {source.path: hub.read(source, languages)}
        else:
            parts = [part for part in locate(source, languages) if not part[0].is_pipe]
            samples = {part_name(part): read_part(part, languages) for part in parts}
            for part in parts:
                if len(part) > 1:
                    parallel.require_equal_length(part, languages)
        # One empty shard among many is no fault, and a pipe leaves nothing to look at.
        has_text = not samples
        while samples:
            name, rows = samples.popitem()
            sample = first_rows(tidy_rows(rows, name))
            check_direction(sample, languages, source, name)
            has_text = has_text or bool(sample)
        if not has_text:
            raise _no_text([source])


def read_whole(sources: Sequence[Source], languages: Sequence[str]) -> pa.Table:
    """A dev or test set, unfiltered: a column for each language, and one for each further reference."""
    check(sources, languages)
    tables = [_as_table(document, languages) for source in sources for document in documents(source, languages)]
    table = pa.concat_tables(tables, promote_options="default")
    if not table.num_rows:
        raise _no_text(sources)
    return table


def _as_table(document: Document, languages: Sequence[str]) -> pa.Table:
    rows = pa.Table.from_batches(document.batches(), row_schema(languages))
    table = rows.select(languages)
    if len(languages) == 2 and document.part and document.part[0].format == "xml":
        from bt_hf.corpus.formats.any_xml import further_references

        for number, texts in enumerate(further_references(document.part[0], languages), 2):
            column = [tidy(texts[row_id - 1]) or None for row_id in rows[ROW_ID].to_pylist()]
            table = table.append_column(column_name(languages[1], number), pa.array(column, pa.string()))
    return table


def _no_text(sources: Sequence[Source]) -> CorpusError:
    return CorpusError(f"There is no text in {describe(sources)}: it is empty, or holds only a header.")
