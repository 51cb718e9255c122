"""Parquet and plain CSV."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from nyears.common.atomic import atomic_path, check_output
from nyears.common.errors import NYearsError
from nyears.common.progress import note
from nyears.graph.names import UNKNOWN, Text, encode_names
from nyears.graph.temporal import TemporalGraph
from nyears.io.options import ReadOptions


@dataclass
class Edges:
    names: pa.Array
    source: np.ndarray
    target: np.ndarray
    time: np.ndarray | None = None
    weight: np.ndarray | None = None


class PairBatch(NamedTuple):
    table: pa.Table
    source: pa.Array
    target: pa.Array


@dataclass
class PairStream:
    batches: Iterator[PairBatch]
    total: int | None

    def __iter__(self) -> Iterator[PairBatch]:
        return self.batches


def as_names(column: Text) -> pa.Array:
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return pc.utf8_trim_whitespace(column.cast(pa.large_string()))


def read_table(data: Any) -> pa.Table:
    if isinstance(data, str | Path):
        if str(data).endswith(".parquet"):
            return pq.read_table(data)
        types = dict.fromkeys(csv.open_csv(data).schema.names, pa.string())
        return csv.read_csv(data, convert_options=csv.ConvertOptions(column_types=types))
    if isinstance(data, np.ndarray | list | tuple):
        return pa.table(
            dict(zip(("source", "target", "date"), map(list, zip(*data, strict=True)), strict=False))
        )
    return pa.table(data)


def read_edges(
    data: Any, options: ReadOptions | None = None, *, need_time: bool = False, **fields: Any
) -> Edges:
    table = read_table(data)
    names, (source, target) = encode_names(as_names(table[0]), as_names(table[1]))
    edges = Edges(names, source, target)
    if "weight" in table.column_names:
        edges.weight = table["weight"].cast(pa.float64()).to_numpy()
    if need_time:
        edges.time = table[2].cast(pa.timestamp("s")).cast(pa.int64()).to_numpy()
    return edges


def read_graph(data: Any, options: ReadOptions | None = None, **fields: Any) -> TemporalGraph:
    if isinstance(data, TemporalGraph):
        return data
    edges = read_edges(data, need_time=True)
    assert edges.time is not None
    return TemporalGraph(edges.names, edges.source, edges.target, edges.time)


def iter_pairs(
    data: Any, options: ReadOptions | None = None, *, batch_rows: int = 1 << 19, known: pa.Array | None = None
) -> PairStream:
    table = read_table(data)
    parts = (table.slice(start, batch_rows) for start in range(0, len(table), batch_rows))
    return PairStream((PairBatch(part, as_names(part[0]), as_names(part[1])) for part in parts), len(table))


class UnknownNames:
    def __init__(self) -> None:
        self.unknown = self.total = 0

    def add(self, names: Text, ids: np.ndarray) -> None:
        self.unknown += int(np.count_nonzero(ids == UNKNOWN))
        self.total += len(ids)

    def report(self) -> None:
        if self.unknown > 0.95 * self.total:
            raise NYearsError("hardly any of the names in the pairs are in the graph")
        if self.unknown:
            note(f"{self.unknown:,} names in the pairs are not in the graph")


def with_columns(table: pa.Table, columns: dict[str, pa.Array]) -> pa.Table:
    table = table.rename_columns(
        [f"{name}_input" if name in columns else name for name in table.column_names]
    )
    for name, column in columns.items():
        table = table.append_column(name, column)
    return table


class TableWriter:
    def __init__(self, file: Any, parquet: bool, stack: ExitStack) -> None:
        self._open = lambda schema: stack.enter_context(
            (pq.ParquetWriter if parquet else csv.CSVWriter)(file, schema)
        )
        self._writer: Any = None

    def encode(self, table: pa.Table) -> Any:
        return table

    def append(self, encoded: Any) -> None:
        self._writer = self._writer or self._open(encoded.schema)
        self._writer.write_table(encoded)

    def write(self, table: pa.Table) -> None:
        self.append(self.encode(table))


@contextmanager
def table_writer(path: str | Path | None, inputs: Iterable[object] = ()) -> Iterator[TableWriter]:
    with ExitStack() as stack:
        file: Any = sys.stdout.buffer
        if path is not None:
            check_output(path, inputs)
            file = stack.enter_context(stack.enter_context(atomic_path(path)).open("wb"))
        yield TableWriter(file, str(path).endswith(".parquet"), stack)


def write_table(table: Any, path: str | Path | None, inputs: Iterable[object] = ()) -> None:
    with table_writer(path, inputs) as writer:
        writer.write(pa.table(table))
