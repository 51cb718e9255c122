"""Graphs from files, datasets and Python objects."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from nyears.common.arrays import from_numpy
from nyears.common.progress import note
from nyears.graph.temporal import TemporalGraph
from nyears.graph.time import format_date
from nyears.io.benson import benson_files
from nyears.io.datasets import Dataset, dataset_sheet, find_dataset
from nyears.io.edges import Edges, sheet_edges
from nyears.io.header import Wanted
from nyears.io.names import number_names, without_unused
from nyears.io.options import ReadOptions, merged
from nyears.io.remarks import graph_remarks, name_remarks
from nyears.io.tables import open_sheet
from nyears.io.words import end_columns


def read_graph(data: Any, options: ReadOptions | None = None, **fields: Any) -> TemporalGraph:
    """The graph in a file, named dataset, data frame, (n, 3) array, networkx graph or adjacency dict.

    `fields` are those of `ReadOptions`: `read_graph("papers.csv", group="keywords", split=";", time="year")`.
    """
    options = merged(options, fields)
    if graph := _ready_graph(data, options):
        return graph
    edges = load_edges(data, options)
    graph = edges_graph(edges, options.bipartite)
    graph.fold_case = options.fold_case
    announce(graph, edges)
    return graph


def read_edges(
    data: Any, options: ReadOptions | None = None, *, need_time: bool = False, **fields: Any
) -> Edges:
    """The links in anything that `read_graph` takes, or in a Matrix Market file, with their weights.

    Times are read only if they are needed or their column is named.
    """
    edges = load_edges(data, merged(options, fields), need_time, weighted=True)
    _say(edges, f"{len(edges.names):,} nodes, {len(edges.source):,} links", name_remarks(edges.names))
    return edges


def load_edges(data: Any, options: ReadOptions, need_time: bool = True, weighted: bool = False) -> Edges:
    if graph := _ready_graph(data, options):
        ends = [
            [pa.DictionaryArray.from_arrays(from_numpy(end), graph.names)]
            for end in (graph.source, graph.target)
        ]
        names, (source, target) = number_names(*ends)
        return Edges(names, source, target, graph.time)
    if isinstance(data, str) and not Path(data).is_file() and not benson_files(Path(data)):
        data = find_dataset(data) or data
    sheet = dataset_sheet(data) if isinstance(data, Dataset) else open_sheet(data, Wanted(options))
    return sheet_edges(sheet, options, need_time, weighted)


def edges_graph(edges: Edges, bipartite: bool) -> TemporalGraph:
    assert edges.time is not None
    if not bipartite:
        if (edges.source == edges.target).all():
            raise edges.account.error("the graph is empty: it has no link between two different names")
        return TemporalGraph(edges.names, edges.source, edges.target, edges.time)
    if "group" in edges.account.columns:
        raise edges.account.error("groups link members of one kind; for two kinds, use --source and --target")
    left, (source,) = without_unused(edges.names, edges.source)
    right, (target,) = without_unused(edges.names, edges.target)
    names = pa.concat_arrays([left, right])
    return TemporalGraph(names, source, target + np.int32(len(left)), edges.time, left_count=len(left))


def announce(graph: TemporalGraph, edges: Edges) -> None:
    """The one-line version of `nyears inspect`, and whatever deserves a second look."""
    span = f"{format_date(graph.first)} to {format_date(graph.last)}"
    _say(
        edges,
        f"{graph.node_count:,} nodes, {graph.event_count:,} events, {span}",
        graph_remarks(graph, edges),
    )


def _say(edges: Edges, size: str, remarks: list[str]) -> None:
    account = edges.account
    chosen = ", ".join(account.columns.values()) + (f" as {account.time_unit}" if account.time_unit else "")
    tally = account.tally()
    note(
        f"{account.origin}: {size}"
        + (f" (from {chosen})" if chosen else "")
        + (f"; rows left out: {tally}" if tally else "")
    )
    for remark in (*account.notes, *remarks):
        note(f"Note: {remark}")


def _ready_graph(data: Any, options: ReadOptions) -> TemporalGraph | None:
    if isinstance(data, TemporalGraph):
        return data
    if not isinstance(data, Mapping) or options.source or options.group:
        return None
    if len(data) < 20 and end_columns(list(map(str, data))) and not any(map(_is_contacts, data.values())):
        return None  # a dict of columns
    from nyears.graph.adjacency import from_adjacency

    return from_adjacency(data)


def _is_contacts(value: Any) -> bool:
    """An adjacency dict's neighbours and their times, since its nodes may be called `u` and `v` too."""
    return len(value) == 2 and all(np.ndim(part) == 1 for part in value)
