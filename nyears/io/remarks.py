"""What deserves a second look in a graph that was read without error."""

import numpy as np
import pyarrow as pa

from nyears.graph.temporal import TemporalGraph
from nyears.graph.time import format_date, period_start
from nyears.io.account import shown
from nyears.io.arrays import from_numpy, to_numpy
from nyears.io.edges import Edges
from nyears.io.names import folded

# How many earlier periods the last one is compared with. Months have seasons, so a whole year of them.
_EARLIER = {"year": 3, "month": 12}


def graph_remarks(graph: TemporalGraph, edges: Edges) -> list[str]:
    return [*case_twins(edges.names), *_two_sides(graph, edges), *_unfinished(graph)]


def case_twins(names: pa.Array) -> list[str]:
    coded = folded(names).dictionary_encode()
    if len(coded.dictionary) == len(names):
        return []
    codes = to_numpy(coded.indices)
    twins = np.bincount(codes)[codes] > 1
    first, second = names.filter(from_numpy(codes == codes[twins.argmax()])).to_pylist()[:2]
    return [
        f"{np.count_nonzero(twins):,} names differ from another only in letter case, such as {shown(first)} "
        f"and {shown(second)}; --fold-case merges them"
    ]


def _two_sides(graph: TemporalGraph, edges: Edges) -> list[str]:
    if graph.bipartite or "source" not in edges.account.columns:
        return []
    is_source = np.zeros(graph.node_count, bool)
    is_source[graph.source] = True
    if is_source[graph.target].any():
        return []
    return ["no name is in both columns; if they hold two kinds of node, pass --bipartite"]


def _unfinished(graph: TemporalGraph) -> list[str]:
    period = graph.resolution
    if period not in _EARLIER:
        return []
    starts = np.array([period_start(graph.last, period, -back) for back in range(_EARLIER[period], -1, -1)])
    recent = graph.time[graph.time >= starts[0]]
    *earlier, last = np.bincount(np.searchsorted(starts, recent, "right") - 1)
    if last >= 0.6 * min(earlier) or min(earlier) < 20:
        return []
    return [
        f"the last {period} has {last:,} events, and the {len(earlier)} before it {min(earlier):,} or more "
        f"each; if it is unfinished, pass --as-of {format_date(starts[-1] - 1)}"
    ]
