"""The table of forecasts, with facts about each pair that a reader can check against the graph."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from nyears.common.arrays import from_numpy, scalar
from nyears.common.threads import run_ranges
from nyears.forecast.discover.space import NOBODY
from nyears.graph.snapshot import Snapshot

NAMED = 3  # nodes in the `via` column


def evidence_table(
    snapshot: Snapshot, horizon: float, source: np.ndarray, target: np.ndarray, scores: dict[str, np.ndarray]
) -> pa.Table:
    """The pairs by name, their `scores`, then the evidence."""

    def names(nodes: np.ndarray) -> pa.Array:
        return snapshot.graph.names.take(from_numpy(snapshot.nodes[nodes], nodes != NOBODY))

    paths, via = _routes(snapshot, source, target)
    recent = _recent_links(snapshot, horizon)
    numbers = {
        **scores,
        "three_step_paths" if snapshot.graph.bipartite else "common_neighbours": paths,
        "source_degree": snapshot.degree[source],
        "target_degree": snapshot.degree[target],
        "source_recent_links": recent[source],
        "target_recent_links": recent[target],
    }
    listed = pa.LargeListArray.from_arrays(
        from_numpy(np.r_[0, (via != NOBODY).sum(1).cumsum()]), names(via[via != NOBODY])
    )
    return pa.table(
        {
            "source": names(source),
            "target": names(target),
            **{name: from_numpy(values) for name, values in numbers.items()},
            "via": pc.binary_join(listed, scalar("; ")),
        }
    )


def _recent_links(snapshot: Snapshot, horizon: float) -> np.ndarray:
    """How many of each node's links were first made in the last horizon."""
    links = snapshot.graph.links
    first = links.first
    recent = (first >= snapshot.cutoff - horizon) & (first < snapshot.cutoff)
    return np.add.reduceat(recent[snapshot.link_ids], snapshot.neighbours.starts[:-2], dtype=np.int32)


def _routes(snapshot: Snapshot, source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's shortest possible paths, and the source's neighbours that carry most of their weight.

    A path weighs the product of one over the degrees along it, as in resource allocation.
    """
    two_sided = snapshot.graph.bipartite
    if not two_sided:  # either way round gives the same, and the shorter list is quicker to scan
        swap = snapshot.degree[source] > snapshot.degree[target]
        source, target = np.where(swap, target, source), np.where(swap, source, target)
    paths, via = np.zeros(len(source), np.int64), np.full((len(source), NAMED), NOBODY, np.int32)
    pairs = source, target, np.argsort(target)
    share = 1 / np.maximum(snapshot.degree, 1)
    run_ranges(_trace, len(source), *snapshot.neighbours, share, two_sided, *pairs, paths, via, grain=64)
    return paths, via


@njit(nogil=True, cache=True)
def _trace(
    start: int,
    stop: int,
    starts: np.ndarray,
    members: np.ndarray,
    share: np.ndarray,
    two_sided: bool,
    source: np.ndarray,
    target: np.ndarray,
    order: np.ndarray,
    paths: np.ndarray,
    via: np.ndarray,
) -> None:
    reached = np.zeros((len(share), 3))  # from which target, by how many paths, of what weight
    reached[:, 0] = current = NOBODY
    heaviest = np.empty(NAMED)
    for pair in order[start:stop]:
        if target[pair] != current:
            current = target[pair]
            for entry in range(starts[current], starts[current + 1]):
                middle = members[entry]
                first, last = (starts[middle], starts[middle + 1]) if two_sided else (entry, entry + 1)
                for node in members[first:last]:
                    again = reached[node, 0] == current
                    reached[node, 0] = current
                    reached[node, 1] = reached[node, 1] * again + 1
                    reached[node, 2] = reached[node, 2] * again + (share[middle] if two_sided else 1)
        heaviest[:] = 0
        for node in members[starts[source[pair]] : starts[source[pair] + 1]]:
            if reached[node, 0] == current:
                paths[pair] += int(reached[node, 1])
                weight = reached[node, 2] * share[node]
                for place in range(NAMED - 1, -1, -1):
                    if weight <= heaviest[place]:
                        break
                    if place + 1 < NAMED:
                        heaviest[place + 1], via[pair, place + 1] = heaviest[place], via[pair, place]
                    heaviest[place], via[pair, place] = weight, node
