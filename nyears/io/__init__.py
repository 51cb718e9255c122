"""Readers and writers."""

from nyears.io.basic import (
    Edges,
    PairBatch,
    PairStream,
    UnknownNames,
    as_names,
    iter_pairs,
    read_edges,
    read_graph,
    read_table,
    table_writer,
    with_columns,
    write_table,
)
from nyears.io.options import ReadOptions

__all__ = [
    "Edges",
    "PairBatch",
    "PairStream",
    "ReadOptions",
    "UnknownNames",
    "as_names",
    "iter_pairs",
    "read_edges",
    "read_graph",
    "read_table",
    "table_writer",
    "with_columns",
    "write_table",
]
