"""Parquet files, a few rows at a time."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from shem.corpus.inputs.columns import column_key, needed_columns
from shem.corpus.inputs.document import Row, Source
from shem.errors import ShemError
from shem.files.reading import describe

_BATCH_BYTES = 1 << 21


def _is_stored_plain(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def parquet_rows(stream: BinaryIO, source: Source) -> Iterator[Row]:
    with ExitStack() as stack:
        # Parquet keeps its index at the end, which a pipe or a compressed file cannot jump to.
        if _is_stored_plain(Path(source.path)):
            seekable = stack.enter_context(Path(source.path).open("rb"))
        else:
            seekable = stack.enter_context(tempfile.TemporaryFile())  # type: ignore[arg-type]
            shutil.copyfileobj(stream, seekable)
        try:
            yield from _rows(pq.ParquetFile(seekable, buffer_size=_BATCH_BYTES, pre_buffer=False), source)
        except (pa.ArrowException, ShemError) as error:
            raise ShemError(f"{describe(source.path)}: {error}") from error


def _rows(file: pq.ParquetFile, source: Source) -> Iterator[Row]:
    needed = needed_columns(list(map(column_key, file.schema_arrow.names)), source.reading)
    names = [name for name in file.schema_arrow.names if column_key(name) in needed]
    last = 0
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        number, last = last, last + group.num_rows
        size = min(max(_BATCH_BYTES * group.num_rows // (group.total_byte_size + 1), 1), 256)
        try:
            for batch in file.iter_batches(size, [index], names, use_threads=False):
                for fields in batch.rename_columns(needed).to_pylist():
                    number += 1
                    yield Row(number, f"row {number}", fields)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            yield Row(number + 1, f"rows {number + 1} to {last}", {}, f"damaged ({error}).")
