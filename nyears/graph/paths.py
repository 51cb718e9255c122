"""Short paths between the ends of a pair: what the classic heuristics and the samplers count."""

from collections.abc import Callable

import numpy as np
from numba import njit

from nyears.common.threads import run_ranges
from nyears.graph.snapshot import Lists, Snapshot

# What a node adds to each path through it, by its degree. The degree product has no paths.
PATH_VALUES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "common neighbours": np.ones_like,
    "Adamic-Adar": lambda degree: 1 / np.log(np.maximum(degree, 2)),
    "resource allocation": lambda degree: 1 / np.maximum(degree, 1),
}


def overlap(first: Lists, second: Lists, a: np.ndarray, b: np.ndarray, value: np.ndarray) -> np.ndarray:
    """For each pair, the sum of `value[z]` over the z in both a's `first` list and b's `second` list."""
    a, b, total = a.astype(np.int32), b.astype(np.int32), np.zeros(len(a))
    run_ranges(_overlap, len(a), *first, *second, a, b, np.argsort(a), value.astype(np.float64), total)
    return total


def path_sum(snapshot: Snapshot, a: np.ndarray, b: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Sum, over the shortest paths that an unlinked pair can have, the product of `value` along the way.

    Those are paths of two steps, or of three in a two-sided graph.
    """
    swap = snapshot.degree[a] < snapshot.degree[b]
    hub, other = np.where(swap, b, a).astype(np.int32), np.where(swap, a, b).astype(np.int32)
    if not snapshot.graph.bipartite:
        return overlap(snapshot.neighbours, snapshot.neighbours, hub, other, value)
    total = np.zeros(len(a))
    order = np.argsort(hub)
    run_ranges(_three_steps, len(a), *snapshot.neighbours, hub, other, order, value.astype(np.float64), total)
    return total


def common_neighbours(snapshot: Snapshot, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return path_sum(snapshot, a, b, PATH_VALUES["common neighbours"](snapshot.degree))


def adamic_adar(snapshot: Snapshot, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return path_sum(snapshot, a, b, PATH_VALUES["Adamic-Adar"](snapshot.degree))


def resource_allocation(snapshot: Snapshot, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return path_sum(snapshot, a, b, PATH_VALUES["resource allocation"](snapshot.degree))


def degree_product(snapshot: Snapshot, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (snapshot.degree[a] * snapshot.degree[b]).astype(np.float64)


HEURISTICS = {
    "common neighbours": common_neighbours,
    "Adamic-Adar": adamic_adar,
    "resource allocation": resource_allocation,
    "degree product": degree_product,
}


@njit(nogil=True, cache=True)
def _overlap(
    start: int,
    stop: int,
    a_starts: np.ndarray,
    a_members: np.ndarray,
    b_starts: np.ndarray,
    b_members: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    order: np.ndarray,
    value: np.ndarray,
    total: np.ndarray,
) -> None:
    marked_by = np.full(len(value), -1, np.int32)
    current = -1
    for pair in order[start:stop]:
        if a[pair] != current:
            current = a[pair]
            marked_by[a_members[a_starts[current] : a_starts[current + 1]]] = current
        for node in b_members[b_starts[b[pair]] : b_starts[b[pair] + 1]]:
            if marked_by[node] == current:
                total[pair] += value[node]


@njit(nogil=True, cache=True)
def _three_steps(
    start: int,
    stop: int,
    starts: np.ndarray,
    members: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    order: np.ndarray,
    value: np.ndarray,
    total: np.ndarray,
) -> None:
    two_steps, reached_from = np.zeros(len(value)), np.full(len(value), -1, np.int32)
    current = -1
    for pair in order[start:stop]:
        if a[pair] != current:
            current = a[pair]
            for middle in members[starts[current] : starts[current + 1]]:
                for node in members[starts[middle] : starts[middle + 1]]:
                    two_steps[node] = value[middle] + two_steps[node] * (reached_from[node] == current)
                    reached_from[node] = current
        for node in members[starts[b[pair]] : starts[b[pair] + 1]]:
            if reached_from[node] == current:
                total[pair] += two_steps[node] * value[node]
