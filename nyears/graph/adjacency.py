"""Graphs from adjacency dicts, and the hops around a node."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from nyears.common.errors import NYearsError
from nyears.graph.contacts import AdjacencyList
from nyears.graph.names import encode_names
from nyears.graph.temporal import TemporalGraph
from nyears.graph.time import DAY, DateLike, cutoff_after


def from_adjacency(adjacency: Mapping[Any, Any]) -> TemporalGraph:
    """The graph of `{node: (neighbours, times)}`. Times are dates, or days from any origin.

    An event may be listed under one of its ends or under both.
    """
    if isinstance(adjacency, AdjacencyList):
        return adjacency.graph
    contacts = [_contacts(node, value) for node, value in adjacency.items()]
    if not any(len(times) for _, times in contacts):
        raise NYearsError("the graph is empty: the adjacency list has no links")
    owners = pa.array([str(node) for node in adjacency])
    others = pa.array(np.concatenate([neighbors.astype(str) for neighbors, _ in contacts]))
    names, (owner, other) = encode_names(owners, others)
    owner = np.repeat(owner, [len(times) for _, times in contacts])
    time = np.concatenate([times for _, times in contacts])
    listed = np.stack([np.minimum(owner, other), np.maximum(owner, other), time], axis=1)
    events, event = np.unique(listed, axis=0, return_inverse=True)
    under_low, under_high = (
        np.bincount(event[side], minlength=len(events)) for side in (owner < other, owner >= other)
    )
    turned = under_high > under_low  # an event that is listed once starts at the node that lists it
    events[turned, :2] = events[turned, 1::-1]
    source, target, time = np.repeat(events, np.maximum(under_low, under_high), axis=0).T
    return TemporalGraph(
        names, source, target, np.ascontiguousarray(time), counts_days=_counts_days(adjacency)
    )


def _counts_days(adjacency: Mapping[Any, Any]) -> bool:
    """Whether the times are numbers, not dates."""
    times = (value[1] for node, value in adjacency.items() if len(_contacts(node, value)[1]))
    return np.asarray(next(times, [])).dtype.kind in "iuf"


def _contacts(node: Any, value: Any) -> tuple[np.ndarray, np.ndarray]:
    """An entry of an adjacency list as neighbours and seconds."""
    try:
        neighbors, times = map(np.asarray, value if len(value) else np.empty((2, 0)))
        if neighbors.ndim != 1 or neighbors.shape != times.shape:
            raise ValueError
        if neighbors.dtype.kind == "f" and not (neighbors % 1).any():  # ids stacked with fractional days
            neighbors = neighbors.astype(np.int64)
        seconds = times * float(DAY) if times.dtype.kind in "iuf" else times.astype("datetime64[s]")
        if (
            not np.isfinite(seconds).all()
            or np.abs(seconds.astype(np.int64)).max(initial=0) > 3_000_000 * DAY
        ):
            raise ValueError
    except (TypeError, ValueError):
        raise NYearsError(
            f"node {node!r} of the adjacency list needs two rows of equal length: neighbours and times"
        ) from None
    return neighbors, seconds.astype(np.int64)


def get_neighbors(
    adj_list: Mapping[Any, Any] | TemporalGraph, node: Any, t: DateLike | None = None, k: int = 2
) -> list[set[Any]]:
    """The nodes exactly 1, 2, ... `k` hops from `node`, by links made up to day `t` (included)."""
    if isinstance(adj_list, TemporalGraph):
        adj_list = adj_list.adjacency_list()
    counts_days = (
        adj_list.graph.counts_days if isinstance(adj_list, AdjacencyList) else _counts_days(adj_list)
    )
    cutoff = np.inf if t is None else cutoff_after(t, counts_days=counts_days)
    node = str(node) if isinstance(adj_list, AdjacencyList) else node
    seen, frontier, hops = {node}, {node}, []
    for _ in range(k):
        contacts = (_contacts(member, adj_list[member]) for member in frontier if member in adj_list)
        frontier = {other for others, times in contacts for other in others[times < cutoff].tolist()} - seen
        seen |= frontier
        hops.append(frontier)
    return hops
