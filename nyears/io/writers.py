"""Tables written in parts, to a file that appears whole or not at all."""

import gzip
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from nyears.common.arrays import to_numpy, whole
from nyears.common.atomic import atomic_path, check_output
from nyears.common.errors import NYearsError
from nyears.io.csv_text import as_text, csv_header, csv_rows
from nyears.io.frames import frame_table
from nyears.io.values import is_numeric

_UNWRITTEN = (".xls", ".ods", ".jsonl", ".pkl", ".feather", ".zip", ".bz2", ".xz")


class TableWriter(NamedTuple):
    """`encode` holds the costly part and may run on threads; `append` takes its results in order."""

    encode: Callable[[pa.Table], Any]
    append: Callable[[Any], object]

    def write(self, table: pa.Table) -> None:
        self.append(self.encode(table))


@contextmanager
def _csv(write: Callable[..., object], separator: str = ",", compress: bool = False) -> Iterator[TableWriter]:
    started = False

    def packed(data: Any) -> Any:
        return gzip.compress(data, compresslevel=3, mtime=0) if compress else memoryview(data)

    def append(encoded: tuple[list[str], Any]) -> None:
        nonlocal started
        if not started:
            write(packed(csv_header(encoded[0], separator)))
        started = True
        write(encoded[1])

    yield TableWriter(lambda table: (table.column_names, packed(csv_rows(table, separator))), append)


@contextmanager
def _parquet(file: BinaryIO) -> Iterator[TableWriter]:
    import pyarrow.parquet as pq

    writer: Any = None

    def append(table: pa.Table) -> None:
        nonlocal writer
        if writer is None:
            repeating = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
            # Without Arrow's own schema, dictionary-encoded names read back as the plain text that they were.
            settings = {"use_dictionary": repeating, "write_statistics": False, "store_schema": False}
            writer = stack.enter_context(pq.ParquetWriter(file, table.schema, **settings))
        writer.write_table(table.cast(writer.schema))

    with ExitStack() as stack:
        yield TableWriter(lambda table: table, append)


@contextmanager
def _workbook(file: BinaryIO) -> Iterator[TableWriter]:
    """Text stays text, and numbers numbers. Excel has no infinity, so that is text too."""
    import xlsxwriter

    def cells(column: pa.ChunkedArray) -> list[Any]:
        text = as_text(whole(column)).to_pylist()
        if max(map(len, filter(None, text)), default=0) >= 1 << 15:
            raise NYearsError("a workbook's cell holds at most 32,767 characters; write .csv or .parquet")
        if not is_numeric(column):
            return text
        return [float(cell) if cell and abs(float(cell)) < 1e15 else cell for cell in text]  # Excel's digits

    def append(table: pa.Table) -> None:
        if max(len(rows), 1) + len(table) > 1 << 20:
            raise NYearsError("a workbook holds at most 1,048,575 rows; write .csv or .parquet")
        rows[:1] = [table.column_names]
        rows.extend(zip(*map(cells, table.columns), strict=True))

    rows: list[Any] = []
    yield TableWriter(lambda table: table, append)
    with xlsxwriter.Workbook(packed := BytesIO(), {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, type(sheet).write_string)  # never a formula or a link
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, [None if cell == "" else cell for cell in row])
    file.write(packed.getbuffer())


@contextmanager
def _submission(file: BinaryIO) -> Iterator[TableWriter]:
    """Science4Cast's answer: the pairs' positions from 0, as floats, most likely first."""

    def encode(table: pa.Table) -> np.ndarray:
        if not {"probability", "status"} <= set(table.column_names):
            raise NYearsError("a .json output is a Science4Cast submission, which only score writes")
        return to_numpy(table["probability"])

    parts = [np.empty(0, np.float32)]
    yield TableWriter(encode, parts.append)
    order = np.argsort(-np.concatenate(parts), kind="stable")  # NaN, no probability, sorts last
    file.write(json.dumps(order.astype(float).tolist()).encode())


_BINARY = {".parquet": _parquet, ".pq": _parquet, ".xlsx": _workbook, ".json": _submission}


@contextmanager
def table_writer(path: str | Path | None, inputs: Iterable[object] = ()) -> Iterator[TableWriter]:
    """CSV, or by extension TSV, gzip, Parquet, Excel or a Science4Cast submission. None is stdout.

    `path` is replaced only if the block ends without an error, and may not be one of `inputs`.
    """
    if path is None or str(path) == "-":
        sys.stdout.flush()
        binary = getattr(sys.stdout, "buffer", None)  # a notebook's takes only text
        with _csv(binary.write if binary else lambda data: sys.stdout.write(bytes(data).decode())) as writer:
            yield writer
        sys.stdout.flush()
        return
    check_output(path, inputs)
    name = Path(path).name.lower()
    suffix, compress = Path(name.removesuffix(".gz")).suffix, name.endswith(".gz")
    if suffix in _UNWRITTEN or (compress and suffix in _BINARY):
        raise NYearsError(f"{path}: results are written as .csv, .tsv, .csv.gz, .parquet or .xlsx")
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        text = _csv(file.write, "\t" if suffix == ".tsv" else ",", compress)
        with _BINARY[suffix](file) if suffix in _BINARY else text as writer:
            yield writer


def write_table(table: Any, path: str | Path | None, inputs: Iterable[object] = ()) -> None:
    """A whole Arrow table or data frame, through `table_writer`."""
    table, step = frame_table(table), 1 << 20
    with table_writer(path, inputs) as writer:
        for start in range(0, max(len(table), 1), step):
            writer.write(table.slice(start, step))


def with_columns(table: pa.Table, columns: dict[str, pa.Array]) -> pa.Table:
    """`table` followed by `columns`. A column of its own with one of their names gets the suffix `_input`."""
    names = table.column_names
    for at in (at for at, name in enumerate(table.column_names) if name in columns):
        name = names[at]
        while name in (*names, *columns):
            name += "_input"
        names[at] = name
    return pa.Table.from_arrays([*table.columns, *columns.values()], [*names, *columns])
