"""Landmarks in clusters: a root and up to 64 of its neighbours, all measured by one breadth-first search.

A member is as far from a node as its root is, give or take one hop, so one byte and two bit masks hold a
node's distance to the whole cluster (Akiba, Iwata and Yoshida 2013). For unweighted graphs only.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from nyears.common.progress import progress
from nyears.common.threads import ordered_map
from nyears.distance.graph import Rows, StaticGraph

CLUSTER_BYTES = 17
UNREACHED = 255
FREE, ROOT = -1, 64


class Clusters(NamedTuple):
    """Nodes by clusters: hops to the root, the members one hop nearer than that, and those no further."""

    depth: np.ndarray
    nearer: np.ndarray
    level: np.ndarray


def build_clusters(graph: StaticGraph, count: int, allowance: np.ndarray) -> tuple[Clusters, np.ndarray]:
    """Up to `count` clusters in each component, around its busiest nodes, and which nodes are in one.

    `allowance` is how many nodes each component may give.
    """
    by_degree = np.argsort(-graph.degree, kind="stable")
    column, bit = _choose(graph.rows, by_degree, graph.component, allowance.copy(), count)
    shape = graph.node_count, int(column.max()) + 1
    clusters = Clusters(np.empty(shape, np.uint8), np.empty(shape, np.uint64), np.empty(shape, np.uint64))

    def measure(index: int) -> None:
        members = np.flatnonzero(column == index)
        for table, values in zip(clusters, _measure(graph.rows, members, bit), strict=True):
            table[:, index] = values

    for _ in progress("Clusters", ordered_map(measure, range(shape[1])), total=shape[1], unit="clusters"):
        pass
    return clusters, column != FREE


@njit(nogil=True, cache=True)
def _choose(
    rows: Rows, by_degree: np.ndarray, component: np.ndarray, allowance: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's cluster and its bit there. Components share columns, since no pair spans two."""
    starts, neighbours, _ = rows
    column, bit = np.full(len(by_degree), FREE, np.int32), np.zeros(len(by_degree), np.uint8)
    made = np.zeros(len(allowance), np.int32)
    for root in by_degree:
        part = component[root]
        if column[root] != FREE or made[part] == count or allowance[part] <= 0:
            continue
        free = neighbours[starts[root] : starts[root + 1]]
        free = free[column[free] == FREE]
        members = free[np.argsort(starts[free] - starts[free + 1])[: min(64, allowance[part] - 1)]]
        column[root], bit[root] = made[part], ROOT
        for place, member in enumerate(members):
            column[member], bit[member] = made[part], place
        made[part] += 1
        allowance[part] -= 1 + len(members)
    return column, bit


@njit(nogil=True, cache=True)
def _measure(rows: Rows, members: np.ndarray, bit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts, neighbours, _ = rows
    depth, masks = np.full(len(bit), UNREACHED, np.uint8), np.zeros((len(bit), 2), np.uint64)
    queue, head, tail = np.empty(len(bit), np.int32), 0, 0
    for node in members:
        if bit[node] == ROOT:
            depth[node], queue[tail] = 0, node
            tail += 1
        else:
            masks[node, 0] = np.uint64(1) << np.uint64(bit[node])
    while head < tail:
        node = queue[head]
        head += 1
        here, nearer = depth[node], masks[node, 0]
        level = nearer
        for other in neighbours[starts[node] : starts[node + 1]]:
            if depth[other] == UNREACHED and here + 1 < UNREACHED:
                depth[other], queue[tail] = here + 1, other
                tail += 1
            if depth[other] > here:
                masks[other, 0] |= nearer
            else:
                level |= masks[other, 0 if depth[other] == here else 1]
        masks[node, 1] = level
    return depth, masks[:, 0], masks[:, 1]
