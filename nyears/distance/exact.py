"""Exact distances: a search from both ends, or one search for all the pairs that share an end."""

from collections.abc import Callable, Iterator
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
import pyarrow as pa
from numba import njit

from nyears.common.threads import ordered_map, thread_count, using_threads
from nyears.distance.graph import Rows, read_static_graph
from nyears.distance.query import Distances
from nyears.distance.search import Scratch, drop_least, new_scratch, push, reset, search
from nyears.io import ReadOptions

# About how many links one task may look at: a fraction of a second, so that Ctrl-C is heard.
TASK_WORK = 20_000_000
FIRST_STEP = 4


class ExactDistances(Distances):
    """Exact distances in a graph: anything that `read_static_graph` takes, with its options."""

    status = "exact"
    batch_rows = 1 << 22  # the more pairs at once, the more of them share a search

    def __init__(
        self, graph: Any, options: ReadOptions | None = None, *, threads: int | None = None, **fields: Any
    ) -> None:
        self.threads = threads
        with using_threads(threads):
            self.graph = read_static_graph(graph, options, **fields)
        self.fold_case, self.numbered = self.graph.fold_case, self.graph.numbered
        self._spare: SimpleQueue[tuple[Scratch, Scratch, np.ndarray]] = SimpleQueue()

    @property
    def names(self) -> pa.Array:
        return self.graph.names

    def _between(
        self, source: np.ndarray, target: np.ndarray, advance: Callable[[int], object]
    ) -> np.ndarray:
        order, shared, other = _group_by_end(self.graph.node_count, source, target)
        distances = np.empty(len(order))
        step, largest = FIRST_STEP, len(order) // (8 * thread_count()) + 1

        def parts() -> Iterator[slice]:
            """Whole groups, as many as the cost of the earlier ones suggests."""
            start = 0
            while start < len(order):
                stop = int(np.searchsorted(shared, shared[min(start + step, len(order)) - 1], "right"))
                yield slice(start, stop)
                start = stop

        def solve(part: slice) -> tuple[int, int]:
            memory = self._take_memory()
            work = _solve(self.graph.rows, shared[part], other[part], order[part], distances, *memory)
            self._spare.put(memory)
            return part.stop - part.start, work

        for pairs, work in (ordered_map if len(order) > FIRST_STEP else map)(solve, parts()):
            advance(pairs)
            step = min(pairs * TASK_WORK // (work + 1) + 1, 16 * step, largest)
        return distances / self.graph.scale

    def _take_memory(self) -> tuple[Scratch, Scratch, np.ndarray]:
        try:
            return self._spare.get_nowait()
        except Empty:
            rows = self.graph.rows
            return new_scratch(rows), new_scratch(rows), np.zeros(self.graph.node_count, np.uint8)


@njit(nogil=True, cache=True)
def _group_by_end(
    node_count: int, source: np.ndarray, target: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs' positions and ends, sorted by the end that more pairs share."""
    uses, slots = np.zeros(node_count, np.int32), np.zeros(node_count + 1, np.int64)
    for pair in range(len(source)):
        uses[source[pair]] += 1
        uses[target[pair]] += 1
    for pair in range(len(source)):
        slots[(source[pair] if uses[source[pair]] >= uses[target[pair]] else target[pair]) + 1] += 1
    slots = np.cumsum(slots)
    order, shared, other = np.empty(len(source), np.int64), np.empty_like(source), np.empty_like(source)
    for pair in range(len(source)):
        one, two = source[pair], target[pair]
        if uses[one] < uses[two]:
            one, two = two, one
        order[slots[one]], shared[slots[one]], other[slots[one]] = pair, one, two
        slots[one] += 1
    return order, shared, other


@njit(nogil=True, cache=True)
def _solve(
    rows: Rows,
    shared: np.ndarray,
    other: np.ndarray,
    order: np.ndarray,
    distances: np.ndarray,
    ahead: Scratch,
    behind: Scratch,
    side: np.ndarray,
) -> int:
    """Search pair by pair, unless the cost so far says that one whole search is cheaper for a group."""
    whole_search = len(rows.neighbours)
    pair_work = pairs_searched = whole_searches = pair = 0
    while pair < len(shared):
        stop = pair
        while stop < len(shared) and shared[stop] == shared[pair]:
            stop += 1
        while pair < stop and (stop - pair) * pair_work <= whole_search * (pairs_searched + 0.5):
            if shared[pair] == other[pair]:
                distance, work = 0.0, 0
            elif len(rows.lengths):
                distance, work = _meet_weighted(rows, shared[pair], other[pair], ahead, behind)
            else:
                distance, work = _meet(rows, shared[pair], other[pair], ahead.reached, behind.reached, side)
            distances[order[pair]] = distance
            pair_work += work
            pairs_searched += 1
            pair += 1
        if pair < stop:
            count = search(rows, shared[pair : pair + 1], ahead)
            for rest in range(pair, stop):
                distances[order[rest]] = ahead.distance[other[rest]]
            reset(ahead.distance, ahead.reached, count)
            whole_searches += 1
            pair = stop
    return pair_work + whole_searches * whole_search


@njit(nogil=True, cache=True)
def _meet(
    rows: Rows, source: int, target: int, queue: np.ndarray, far_queue: np.ndarray, side: np.ndarray
) -> tuple[float, int]:
    """Breadth-first from both ends, always widening the cheaper frontier. Returns hops and links seen."""
    starts, neighbours, _ = rows
    queue[0], far_queue[0], side[source], side[target] = source, target, 1, 2
    mark, head, tail, cost = 1, 0, 1, starts[source + 1] - starts[source]
    far_head, far_tail, far_cost = 0, 1, starts[target + 1] - starts[target]
    hops, work, met = 0, 0, False
    while not met and head < tail:
        if far_cost < cost:
            queue, head, tail, cost, far_queue, far_head, far_tail, far_cost = (
                far_queue, far_head, far_tail, far_cost, queue, head, tail, cost
            )  # fmt: skip
            mark = 3 - mark
        hops += 1
        frontier_end = tail
        # Most of the work is the last level, which only has to find the other side, so look before writing.
        for node in queue[head:frontier_end]:
            seen = 0
            for other in neighbours[starts[node] : starts[node + 1]]:
                seen |= side[np.uint32(other)]
            work += starts[node + 1] - starts[node]
            if seen & (3 - mark):
                met = True
                break
        if not met:
            for node in queue[head:frontier_end]:
                for other in neighbours[starts[node] : starts[node + 1]]:
                    if not side[np.uint32(other)]:
                        side[np.uint32(other)], queue[np.uint64(tail)] = mark, other
                        tail += 1
            head, cost = frontier_end, 0
            for node in queue[head:tail]:
                cost += starts[np.uint32(node + 1)] - starts[np.uint32(node)]
    for node in queue[:tail]:
        side[np.uint32(node)] = 0
    for node in far_queue[:far_tail]:
        side[np.uint32(node)] = 0
    return hops if met else np.inf, work + tail + far_tail


@njit(nogil=True, cache=True)
def _meet_weighted(
    rows: Rows, source: int, target: int, ahead: Scratch, behind: Scratch
) -> tuple[float, int]:
    """Dijkstra from both ends, always advancing the smaller heap. Returns the distance and links seen."""
    starts, neighbours, lengths = rows
    distance, reached, keys, nodes = ahead
    far_distance, far_reached, far_keys, far_nodes = behind
    distance[source] = far_distance[target] = keys[0] = far_keys[0] = 0
    reached[0] = nodes[0] = source
    far_reached[0] = far_nodes[0] = target
    size = far_size = count = far_count = 1
    best, work = np.inf, 0
    while size and keys[0] + far_keys[0] < best:
        # Take several steps a turn: changing sides costs more than a few needless nodes.
        while 0 < size <= far_size + 8 and keys[0] + far_keys[0] < best:
            key, node = keys[0], nodes[0]
            size -= 1
            drop_least(keys, nodes, size)
            if key > distance[node]:
                continue
            work += starts[node + 1] - starts[node]
            for slot in range(starts[node], starts[node + 1]):
                other, further = np.uint32(neighbours[np.uint64(slot)]), key + lengths[np.uint64(slot)]
                if further < distance[other]:
                    best = min(best, further + far_distance[other])
                    if distance[other] == np.inf:
                        reached[count] = other
                        count += 1
                    distance[other] = further
                    push(keys, nodes, size, further, other)
                    size += 1
        if size:
            distance, reached, count, far_distance, far_reached, far_count = (
                far_distance, far_reached, far_count, distance, reached, count
            )  # fmt: skip
            keys, nodes, size, far_keys, far_nodes, far_size = (
                far_keys,
                far_nodes,
                far_size,
                keys,
                nodes,
                size,
            )
    reset(distance, reached, count)
    reset(far_distance, far_reached, far_count)
    return best, work
