"""Readers and writers."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from nyears.graph.names import encode_names
from nyears.graph.temporal import TemporalGraph


def read_graph(path: str | Path) -> TemporalGraph:
    table = pq.read_table(path, read_dictionary=["source", "target"])
    names, (source, target) = encode_names(table["source"], table["target"])
    time = table["date"].cast(pa.timestamp("s")).cast(pa.int64()).to_numpy()
    return TemporalGraph(names, source, target, time)
