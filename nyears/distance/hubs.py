"""Hubs: landmarks that a node stores only where no earlier hub gives as short a route.

This is pruned landmark labelling (Akiba, Iwata and Yoshida 2013), with a limit on each node's entries.
Hubs are chosen in rounds: those on most of the shortest paths that the hubs so far do not cover.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from nyears.common.progress import progress
from nyears.common.threads import ordered_map
from nyears.distance.graph import Rows, StaticGraph
from nyears.distance.search import Scratch, drop_least, new_scratch, push, reset

ENTRY_BYTES = 6
MOST_HUBS = 2**16
SAMPLERS = 4
# Each round samples trees with this many nodes in all, or twice the graph if that is more.
SAMPLE_SIZE = 100_000
FIRST_ROUND, ROUND_GROWTH = 2, 0.25
FEW_LINKS = 12
# Entries are single precision, so a tie may look slightly longer.
TIE = 1 + 2e-7


class Hubs(NamedTuple):
    """Node i is `distance[j]` from hub number `number[j]`, for j in `starts[i]:starts[i + 1]`."""

    starts: np.ndarray
    number: np.ndarray
    distance: np.ndarray


class _Labels(NamedTuple):
    """Hubs while they are built: a row a node, of which `size` entries are in use."""

    size: np.ndarray
    number: np.ndarray
    distance: np.ndarray
    closed: np.ndarray  # no search passes these: they are full, or hubs already
    slack: np.ndarray


class _Tree(NamedTuple):
    scratch: Scratch
    parent: np.ndarray
    settled: np.ndarray
    to_hub: np.ndarray


def _slack(room: int) -> np.ndarray:
    """By entries in use: how much longer than the true route a hub's may be and still count as cover.

    A node that is running out of room keeps the rest for the routes that are worst served.
    """
    return TIE + 0.3 * np.maximum(np.linspace(0, 1, room) - 0.4, 0) ** 2


def _rounds(hubs: int) -> int:
    """About how many rounds choose this many hubs. Rounds take similar times; hubs do not."""
    return int(np.log1p(hubs * ROUND_GROWTH / FIRST_ROUND) / np.log1p(ROUND_GROWTH))


def build_hubs(
    graph: StaticGraph, room: int, allowance: int, unit: float, rng: np.random.Generator
) -> tuple[Hubs, np.ndarray]:
    """At most `allowance` hubs and `room` entries a node, in `unit`s, and which nodes are hubs."""
    rows, count = graph.rows, graph.node_count
    shape = count, room
    labels = _Labels(
        np.zeros(count, np.int32),
        np.empty(shape, np.uint16),
        np.empty(shape, np.float32),
        np.zeros(count, bool),
        _slack(room),
    )
    allowance = min(allowance, MOST_HUBS) if room else 0
    trees = [
        _Tree(
            new_scratch(rows),
            np.empty(count, np.int32),
            np.empty(count, np.int32),
            np.full(MOST_HUBS, np.inf, np.float32),
        )
        for _ in range(SAMPLERS)
    ]
    budget = max(2 * count, min(SAMPLE_SIZE, 50 * count)) // SAMPLERS
    is_hub, made = np.zeros(count, bool), 0

    def sample(job: tuple[_Tree, np.ndarray]) -> np.ndarray:
        return _count_paths(rows, labels, unit, *job, budget)

    with progress("Hubs", total=_rounds(allowance), unit="rounds") as bar:
        while made < allowance:
            roots = np.array_split(rng.permutation(np.flatnonzero(~labels.closed)), SAMPLERS)
            paths = np.sum(list(ordered_map(sample, zip(trees, roots, strict=True))), axis=0)
            candidates = _candidates(rows, paths)
            if not len(candidates):
                break
            wanted = min(FIRST_ROUND + int(made * ROUND_GROWTH), allowance - made)
            chosen = candidates[np.argsort(-paths[candidates], kind="stable")[:wanted]]
            _add_hubs(rows, labels, unit, trees[0], chosen, made)
            is_hub[chosen] = True
            made += len(chosen)
            bar.update(_rounds(made) - bar.n)
    used = np.arange(room) < labels.size[:, None]
    starts = np.concatenate([[0], np.cumsum(labels.size, dtype=np.int64)])
    return Hubs(starts, labels.number[used], labels.distance[used]), is_hub


@njit(nogil=True, cache=True)
def _grow(rows: Rows, labels: _Labels, unit: float, tree: _Tree, root: int) -> tuple[int, int]:
    """Dijkstra that stops where a hub gives as short a route. Returns the nodes settled and reached."""
    starts, neighbours, lengths = rows
    (distance, reached, keys, nodes), parent, settled, to_hub = tree
    sizes, numbers, hub_distances, closed, slack = labels
    for entry in range(sizes[root]):
        to_hub[numbers[root, entry]] = hub_distances[root, entry]
    distance[root] = keys[0] = 0
    reached[0] = nodes[0] = parent[root] = root
    size, count, done = 1, 1, 0
    while size:
        key, node = keys[0], nodes[0]
        size -= 1
        drop_least(keys, nodes, size)
        if key > distance[node] or closed[node]:
            continue
        limit, entry = np.float32(key / unit * slack[sizes[node]]), sizes[node] - 1
        while (
            entry >= 0
            and to_hub[numbers[node, np.uint32(entry)]] + hub_distances[node, np.uint32(entry)] > limit
        ):
            entry -= 1
        if entry >= 0:
            continue
        settled[done] = node
        done += 1
        for slot in range(starts[node], starts[node + 1]):
            other, further = neighbours[slot], key + (lengths[slot] if len(lengths) else 1.0)
            if further < distance[other]:
                if distance[other] == np.inf:
                    reached[count] = other
                    count += 1
                distance[other], parent[other] = further, node
                push(keys, nodes, size, further, other)
                size += 1
    for entry in range(sizes[root]):
        to_hub[numbers[root, entry]] = np.inf
    return done, count


@njit(nogil=True, cache=True)
def _count_paths(
    rows: Rows, labels: _Labels, unit: float, tree: _Tree, roots: np.ndarray, budget: int
) -> np.ndarray:
    """For each node, how many uncovered paths pass it in the trees of the first few roots."""
    paths = np.zeros(len(labels.size), np.float32)
    above, below = np.empty_like(paths), np.empty_like(paths)
    for root in roots:
        done, count = _grow(rows, labels, unit, tree, root)
        reset(tree.scratch.distance, tree.scratch.reached, count)
        above[root] = 0
        for node in tree.settled[:done]:
            above[node], below[node] = above[tree.parent[node]] + 1, 1
        for place in range(done - 1, 0, -1):
            node = tree.settled[place]
            paths[node] += above[node] * below[node]
            below[tree.parent[node]] += below[node]
        budget -= count
        if budget <= 0:
            break
    return paths


@njit(nogil=True, cache=True)
def _candidates(rows: Rows, paths: np.ndarray) -> np.ndarray:
    """Nodes on some path, except those that have few links and so mostly share a busier neighbour's paths."""
    is_candidate = paths > 0
    for node in range(len(paths)):
        around = rows.neighbours[rows.starts[node] : rows.starts[node + 1]]
        if len(around) <= FEW_LINKS:
            for other in around:
                is_candidate[node] &= (paths[node], node) > (paths[other], other)
    return np.flatnonzero(is_candidate)


@njit(nogil=True, cache=True)
def _add_hubs(rows: Rows, labels: _Labels, unit: float, tree: _Tree, hubs: np.ndarray, first: int) -> None:
    sizes, numbers, distances, closed, _ = labels
    for place, hub in enumerate(hubs):
        done, count = _grow(rows, labels, unit, tree, hub)
        for node in tree.settled[:done]:
            numbers[node, sizes[node]] = first + place
            distances[node, sizes[node]] = tree.scratch.distance[node] / unit
            sizes[node] += 1
            closed[node] = sizes[node] == numbers.shape[1]
        closed[hub] = True
        reset(tree.scratch.distance, tree.scratch.reached, count)
