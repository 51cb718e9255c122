"""An undirected graph without time, as compressed rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numba import njit

from nyears.common.arrays import from_numpy
from nyears.common.errors import NYearsError
from nyears.common.progress import note
from nyears.graph.temporal import TemporalGraph
from nyears.graph.time import DateLike, cutoff_after
from nyears.io import ReadOptions, read_edges
from nyears.io.options import merged

MOST_DECIMALS = 9


class Rows(NamedTuple):
    """Node i's neighbours are `neighbours[starts[i]:starts[i + 1]]`, rising. No `lengths`: each link is 1."""

    starts: np.ndarray
    neighbours: np.ndarray
    lengths: np.ndarray


@dataclass(frozen=True, repr=False)
class StaticGraph:
    """Named nodes and their links. A link's weight is `rows.lengths / scale`.

    Decimal weights are scaled to `whole` numbers, so that a sum does not depend on the order of its terms.
    """

    names: pa.Array
    rows: Rows
    scale: float
    whole: bool
    fold_case: bool = False  # then the names in pairs are folded too
    numbered: np.ndarray | None = None  # the nodes that a pair may also call 1, 2, ..., as in Pajek's files

    @classmethod
    def from_links(
        cls, names: pa.Array, source: np.ndarray, target: np.ndarray, weight: np.ndarray | None = None
    ) -> Self:
        """Links between positions in `names`. Of repeated links the shortest counts."""
        if not (source != target).any():
            raise NYearsError("the graph is empty: it has no link between two different names")
        if min(source.min(), target.min()) < 0 or max(source.max(), target.max()) >= len(names):
            raise NYearsError(f"a link's ends must be positions among the {len(names):,} names")
        lengths, scale, whole = np.empty(0), 1.0, True
        if weight is not None and not (weight == 1).all():
            lengths = np.asarray(weight, np.float64)
            if len(bad := np.flatnonzero(~np.isfinite(lengths) | (lengths < 0))):
                link = f"{names[source[bad[0]]].as_py()!r} to {names[target[bad[0]]].as_py()!r}"
                problem = "negative" if lengths[bad[0]] < 0 else "not finite"
                raise NYearsError(
                    f"the weight of the link from {link} is {problem} ({lengths[bad[0]]:g}); "
                    "a weight is a length, so it must be a number from 0 up"
                )
            lengths, scale, whole = _as_whole_numbers(lengths)
        rows = _compress(len(names), np.array(source, np.int32), np.array(target, np.int32), lengths)
        return cls(names.cast(pa.large_string()), Rows(*rows), scale, whole)

    @property
    def node_count(self) -> int:
        return len(self.names)

    @property
    def link_count(self) -> int:
        return len(self.rows.neighbours) // 2

    @property
    def weighted(self) -> bool:
        return len(self.rows.lengths) > 0

    @cached_property
    def degree(self) -> np.ndarray:
        return np.diff(self.rows.starts)

    @cached_property
    def component(self) -> np.ndarray:
        """Each node's connected component, numbered from 0."""
        from scipy.sparse import csgraph, csr_array

        starts, neighbours, _ = self.rows
        matrix = csr_array((np.ones(len(neighbours)), neighbours, starts), (self.node_count,) * 2)
        # The matrix is symmetric, so its strong components are the answer and need no transpose.
        return csgraph.connected_components(matrix, connection="strong")[1]

    def __repr__(self) -> str:
        kind = "weighted" if self.weighted else "unweighted"
        return f"StaticGraph({self.node_count:,} nodes, {self.link_count:,} links, {kind})"


def read_static_graph(
    data: Any, options: ReadOptions | None = None, *, as_of: DateLike | None = None, **fields: Any
) -> StaticGraph:
    """A Matrix Market, DIMACS or Pajek file, or anything that `nyears.read_graph` reads.

    Only `as_of` needs a time column.
    """
    options = merged(options, fields)
    if isinstance(data, StaticGraph):
        if given := [*options.given(), *["as_of"] * (as_of is not None)]:
            raise NYearsError(
                f"a StaticGraph is read already, so {given[0]} cannot apply; give it when reading"
            )
        return data
    edges = read_edges(data, options, need_time=as_of is not None)
    names, source, target, weight = edges.names, edges.source, edges.target, edges.weight
    if as_of is not None:
        assert edges.time is not None
        TemporalGraph(names, source, target, edges.time).as_of(as_of)  # refuses a date outside the history
        known = edges.time < cutoff_after(as_of)
        used, ends = np.unique([source[known], target[known]], return_inverse=True)
        names, (source, target) = names.take(from_numpy(used)), ends.reshape(2, -1)
        weight = None if weight is None else weight[known]
    if edges.reading["bipartite"] and len(both := np.intersect1d(source, target)):
        raise NYearsError(
            f"{names[both[0]].as_py()!r} names a node on each side, which a pair could not tell apart; "
            "give one side's names a prefix or, if they are of one kind, pass --no-bipartite"
        )
    graph = StaticGraph.from_links(names, source, target, weight)
    note("A distance is a sum of weights." if graph.weighted else "A distance is a count of links.")
    return replace(graph, fold_case=bool(edges.reading.get("fold_case")), numbered=edges.numbered)


def _as_whole_numbers(weight: np.ndarray) -> tuple[np.ndarray, float, bool]:
    with np.errstate(over="ignore"):
        total = weight.sum()
    if total > np.finfo(np.float64).max / 2:
        raise NYearsError("the weights are too large to add up; divide them by a common factor")
    for decimals in range(MOST_DECIMALS + 1):
        scale = 10.0**decimals
        if total >= 2**52 / scale:
            break
        if all((np.rint(part * scale) / scale == part).all() for part in (weight[:1000], weight)):
            return np.rint(weight * scale), scale, True
    return weight.copy(), 1.0, False


@njit(nogil=True, cache=True)
def _compress(
    node_count: int, source: np.ndarray, target: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scatter the links into rows, then transpose, which sorts each row and brings repeats together."""
    weighted = len(weight) > 0
    starts = np.zeros(node_count + 1, np.int64)
    for link in range(len(source)):
        starts[source[link] + 1] += 1
        starts[target[link] + 1] += 1
    starts = np.cumsum(starts)
    unsorted, unsorted_lengths = np.empty(starts[-1], np.int32), np.empty(2 * len(weight))
    stops = starts.copy()
    for link in range(len(source)):
        for node, other in ((source[link], target[link]), (target[link], source[link])):
            unsorted[stops[node]] = other
            if weighted:
                unsorted_lengths[stops[node]] = weight[link]
            stops[node] += 1

    neighbours, lengths = np.empty_like(unsorted), np.empty_like(unsorted_lengths)
    stops = starts.copy()
    for other in range(node_count):
        for slot in range(starts[other], starts[other + 1]):
            node = unsorted[slot]
            end = stops[node]
            if end > starts[node] and neighbours[end - 1] == other:
                if weighted:
                    lengths[end - 1] = min(lengths[end - 1], unsorted_lengths[slot])
            elif node != other:
                neighbours[end] = other
                if weighted:
                    lengths[end] = unsorted_lengths[slot]
                stops[node] += 1

    kept = 0
    for node in range(node_count):
        first, starts[node] = starts[node], kept
        for slot in range(first, stops[node]):
            neighbours[kept] = neighbours[slot]
            if weighted:
                lengths[kept] = lengths[slot]
            kept += 1
    starts[node_count] = kept
    return starts, neighbours[:kept].copy(), lengths[:kept].copy()
