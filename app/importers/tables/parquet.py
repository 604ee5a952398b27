"""Reads Parquet, a few rows at a time."""

from collections.abc import Iterator

from app.importers.archives import ExpansionLimit
from app.importers.context import ImportContext
from app.importers.source import Source, fault
from app.importers.tables.json_rows import flattened
from app.importers.tables.rows import Row

_BATCH_ROWS = 256


def recognises(source: Source) -> bool:
    return source.head(4) == b"PAR1" or source.suffix == ".parquet"


def read_rows(source: Source, context: ImportContext) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    limit = ExpansionLimit(source)
    number = 0
    try:
        table = pyarrow.parquet.ParquetFile(source.rewound(), buffer_size=1 << 20, pre_buffer=False)
        if len(set(names := table.schema_arrow.names)) < len(names):
            raise fault(source.name, "two columns have the same name. Rename one.")
        for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
            limit.spend(batch.nbytes)
            for record in batch.to_pylist(maps_as_pydicts="strict"):
                number += 1
                yield Row(f"{source.name}, row {number}", flattened(record))
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, OverflowError):
        raise fault(source.name, "not a readable Parquet file. Export it again.") from None
