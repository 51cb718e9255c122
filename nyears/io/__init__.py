"""Readers and writers."""

from nyears.io.edges import Edges
from nyears.io.graphs import Science4Cast, read_edges, read_graph, read_science4cast
from nyears.io.names import as_names
from nyears.io.options import ReadOptions
from nyears.io.pairs import PairBatch, PairStream, UnknownNames, iter_pairs
from nyears.io.tables import read_table
from nyears.io.writers import TableWriter, table_writer, with_columns, write_table

__all__ = [
    "Edges",
    "PairBatch",
    "PairStream",
    "ReadOptions",
    "Science4Cast",
    "TableWriter",
    "UnknownNames",
    "as_names",
    "iter_pairs",
    "read_edges",
    "read_graph",
    "read_science4cast",
    "read_table",
    "table_writer",
    "with_columns",
    "write_table",
]
