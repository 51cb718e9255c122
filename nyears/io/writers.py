"""Tables written in parts, to a file that appears whole or not at all."""

import gzip
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from nyears.common.arrays import to_numpy
from nyears.common.atomic import atomic_path, check_output
from nyears.common.errors import NYearsError
from nyears.io.csv_text import csv_header, csv_rows
from nyears.io.frames import frame_table

_UNWRITTEN = (".xlsx", ".xls", ".ods", ".jsonl", ".pkl", ".feather", ".zip", ".bz2", ".xz")


class TableWriter:
    """`encode` holds the costly part and may run on threads; `append` takes its results in order."""

    def encode(self, table: pa.Table) -> Any:
        return table

    def append(self, encoded: Any) -> None:
        raise NotImplementedError

    def write(self, table: pa.Table) -> None:
        self.append(self.encode(table))

    def close(self) -> None:
        """Finish the file."""

    def abandon(self) -> None:
        """Let go of a file that will be thrown away."""


class _Csv(TableWriter):
    def __init__(self, file: Any, separator: str = ",", compress: bool = False) -> None:
        self._file, self._separator, self._compress, self._started = file, separator, compress, False

    def encode(self, table: pa.Table) -> tuple[list[str], Any]:
        return table.column_names, self._packed(csv_rows(table, self._separator))

    def append(self, encoded: tuple[list[str], Any]) -> None:
        names, rows = encoded
        if not self._started:
            self._file.write(self._packed(csv_header(names, self._separator)))
            self._started = True
        self._file.write(memoryview(rows))

    def close(self) -> None:
        self._file.flush()

    def _packed(self, data: Any) -> Any:
        return gzip.compress(data, compresslevel=3, mtime=0) if self._compress else data


class _Parquet(TableWriter):
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._writer: Any = None

    def append(self, encoded: pa.Table) -> None:
        import pyarrow.parquet as pq

        if self._writer is None:
            repeating = [field.name for field in encoded.schema if not pa.types.is_floating(field.type)]
            # Without Arrow's own schema, dictionary-encoded names read back as the plain text that they were.
            self._writer = pq.ParquetWriter(
                self._file,
                encoded.schema,
                use_dictionary=repeating,
                write_statistics=False,
                store_schema=False,
            )
        self._writer.write_table(encoded.cast(self._writer.schema))

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()

    def abandon(self) -> None:
        with suppress(OSError):  # a writer left open would complain when it is collected
            self.close()


class _Submission(TableWriter):
    """Science4Cast's answer: the pairs' positions from 0, as floats, most likely first."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._parts = [np.empty(0, np.float32)]

    def encode(self, table: pa.Table) -> np.ndarray:
        if not {"probability", "status"} <= set(table.column_names):
            raise NYearsError(
                "a .json output is a Science4Cast submission, which only score writes; use .csv or .parquet"
            )
        return to_numpy(table["probability"])

    def append(self, encoded: np.ndarray) -> None:
        self._parts.append(encoded)

    def close(self) -> None:
        order = np.argsort(-np.concatenate(self._parts), kind="stable")  # NaN, no probability, sorts last
        self._file.write(json.dumps(order.astype(float).tolist()).encode())


class _TextStdout:
    """A notebook's stdout takes only text."""

    def write(self, data: memoryview) -> None:
        sys.stdout.write(bytes(data).decode())

    def flush(self) -> None:
        sys.stdout.flush()


@contextmanager
def table_writer(path: str | Path | None, inputs: Iterable[object] = ()) -> Iterator[TableWriter]:
    """CSV, or by extension TSV, gzip, Parquet or a Science4Cast submission. None is stdout.

    `path` is replaced only if the block ends without an error, and may not be one of `inputs`.
    """
    if path is None or str(path) == "-":
        sys.stdout.flush()
        writer: TableWriter = _Csv(getattr(sys.stdout, "buffer", None) or _TextStdout())
        yield writer
        writer.close()
        return
    check_output(path, inputs)
    name = Path(path).name.lower()
    stem = name.removesuffix(".gz")
    if stem.endswith(_UNWRITTEN) or name.endswith((".parquet.gz", ".json.gz")):
        raise NYearsError(f"{path}: results are written as .csv, .tsv, .csv.gz or .parquet")
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        if name.endswith((".parquet", ".pq")):
            writer = _Parquet(file)
        elif name.endswith(".json"):
            writer = _Submission(file)
        else:
            writer = _Csv(file, "\t" if stem.endswith(".tsv") else ",", compress=name != stem)
        try:
            yield writer
        except BaseException:
            writer.abandon()
            raise
        writer.close()


def write_table(table: Any, path: str | Path | None, inputs: Iterable[object] = ()) -> None:
    """A whole Arrow table or data frame, through `table_writer`."""
    table, step = frame_table(table), 1 << 20
    with table_writer(path, inputs) as writer:
        for start in range(0, max(len(table), 1), step):
            writer.write(table.slice(start, step))


def with_columns(table: pa.Table, columns: dict[str, pa.Array]) -> pa.Table:
    """`table` followed by `columns`. A column of its own with one of their names gets the suffix `_input`."""
    names, taken = [], {*table.column_names, *columns}
    for name in table.column_names:
        if name in columns:
            while name in taken:
                name += "_input"
            taken.add(name)
        names.append(name)
    return pa.Table.from_arrays([*table.columns, *columns.values()], [*names, *columns])
