"""Parquet, flat or with a `translation` column."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from bt_hf.corpus.compression import require_plausible_size
from bt_hf.corpus.files import File, Row
from bt_hf.corpus.formats import records
from bt_hf.errors import CorpusError

_ROWS_AT_ONCE = 256
_BUFFER = 1 << 20  # without one, a whole row group is read at once


def read(file: File, languages: Sequence[str]) -> Iterator[Row]:
    file.require_random_access()
    try:
        with file.open() as stream, pq.ParquetFile(stream, buffer_size=_BUFFER, pre_buffer=False) as parquet:
            groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
            unpacked = sum(group.total_byte_size for group in groups)
            require_plausible_size(file.path.stat().st_size, unpacked, str(file))
            batches = parquet.iter_batches(_ROWS_AT_ONCE, use_threads=False)
            rows = (record for batch in batches for record in batch.to_pylist(maps_as_pydicts="lossy"))
            yield from records.read(rows, languages, file.source, str(file))
    except (pa.ArrowException, UnicodeDecodeError) as error:
        raise CorpusError(f"{file} is damaged, or is not Parquet: {error}") from error
