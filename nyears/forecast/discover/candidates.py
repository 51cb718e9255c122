"""Each source's best partners by a cheap score: a weighted sum of popularity, short walks and likeness."""

from typing import NamedTuple

import numpy as np
from numba import njit

from nyears.common.threads import run_ranges
from nyears.graph.paths import NOBODY
from nyears.images.overlaps import Value
from nyears.images.timeline import TimelineRenderer
from nyears.images.walks import largest_positions

CLUES = ("two steps", "three and five steps", "two and four steps", "likeness")
LIKENESS = CLUES.index("likeness")
WALK_SCALES = (3e3, 1e5, 3e3)  # bring the mass of a telling walk to about 1
RANK = 64
BREADTH = 16  # steps of each kind of walk, and popular nodes, tried for each partner wanted
HEADROOM = np.float32(100)  # makes cheap scores positive, which selection needs


class Routes(NamedTuple):
    """Neighbours with the strongest tie first, the ends of longer walks, and a vector for each node."""

    starts: np.ndarray
    members: np.ndarray
    strength: np.ndarray
    walk_starts: np.ndarray
    walk_members: np.ndarray
    walk_mass: np.ndarray
    vectors: np.ndarray


class CheapScore(NamedTuple):
    """`pull[target]` plus `weights` times the pair's `CLUES`. A node that is no target has a pull of -inf."""

    pull: np.ndarray
    weights: np.ndarray


def make_routes(timeline: TimelineRenderer) -> Routes:
    tables = timeline.tables
    members, strength = tables.members.copy(), tables.values[:, Value.STEP].copy()
    run_ranges(_strongest_first, len(tables.degree), tables.starts, members, strength)
    embedding = timeline.embedding()
    vectors = embedding[:, 0, :RANK] + 2 * embedding[:, 1, :RANK]
    walks = tables.walk_starts, tables.walk_members, tables.walk_mass.sum(1)
    return Routes(tables.starts, members, strength, *walks, vectors)


def best_partners(
    routes: Routes, score: CheapScore, sources: np.ndarray, depth: int, *, with_clues: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """`[sources, depth]` unlinked partners in no order and, if asked for, their `CLUES`.

    They are chosen from the nodes that walks reach and from the most popular, however far away those are.
    """
    popular = np.argsort(-score.pull, kind="stable")[: np.isfinite(score.pull).sum()].astype(np.int32)
    partners = np.full((len(sources), depth), NOBODY, np.int32)
    clues = np.zeros((len(sources) * with_clues, depth, len(CLUES)), np.float32)
    breadth = BREADTH * (depth + 16)
    arrays = routes, score, popular, routes.vectors[popular], sources
    run_ranges(_choose, len(sources), *arrays, breadth, partners, clues, grain=16)
    return partners, clues


@njit(nogil=True, cache=True)
def _strongest_first(
    start: int, stop: int, starts: np.ndarray, members: np.ndarray, strength: np.ndarray
) -> None:
    for node in range(start, stop):
        row = slice(starts[node], starts[node + 1])
        order = np.argsort(-strength[row])
        members[row], strength[row] = members[row][order], strength[row][order]


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract", "afn", "arcp", "nsz"})
def _choose(
    start: int,
    stop: int,
    routes: Routes,
    score: CheapScore,
    popular: np.ndarray,
    popular_vectors: np.ndarray,
    sources: np.ndarray,
    breadth: int,
    partners: np.ndarray,
    clues: np.ndarray,
) -> None:
    starts, members, strength, walk_starts, walk_members, walk_mass, vectors = routes
    pull, weights = score
    mass, seen_by = np.zeros((len(pull), LIKENESS), np.float32), np.full(len(pull), NOBODY, np.int32)
    found, found_clues = np.empty(len(pull) + 1, np.int32), np.empty((len(pull), len(CLUES)), np.float32)
    totals, chosen = np.empty(len(pull), np.float32), np.empty(partners.shape[1] + 1, np.int32)
    for row in range(start, stop):
        source = sources[row]
        ties, walks = (
            slice(starts[source], starts[source + 1]),
            slice(walk_starts[source], walk_starts[source + 1]),
        )
        seen_by[source] = source
        for neighbour in members[ties]:
            seen_by[neighbour] = source
        scratch = source, pull, seen_by, found, mass
        count = _step(routes, members[ties], strength[ties], breadth, 0, scratch, 0)
        count = _step(routes, walk_members[walks], walk_mass[walks], breadth, 1, scratch, count)
        count = _arrive(walk_members[walks], walk_mass[walks], np.float32(1), 2, scratch, count)
        for slot in range(count):
            node = found[slot]
            for clue in range(LIKENESS):
                found_clues[slot, clue] = np.log(
                    np.float32(1) + np.float32(WALK_SCALES[clue]) * mass[node, clue]
                )
            found_clues[slot, LIKENESS] = _dot(vectors, source, vectors, node)

        enough = count + breadth
        for place, node in enumerate(popular):
            if count == enough:
                break
            if seen_by[node] != source:
                found[count] = node
                found_clues[count, :LIKENESS] = 0
                found_clues[count, LIKENESS] = _dot(vectors, source, popular_vectors, place)
                count += 1

        for slot in range(count):
            total = pull[found[slot]] + HEADROOM
            for clue in range(len(CLUES)):
                total += weights[clue] * found_clues[slot, clue]
            totals[slot] = max(total, 0)
        for column in range(largest_positions(totals[:count], partners.shape[1], chosen)):
            partners[row, column] = found[chosen[column]]
            if len(clues):
                for clue in range(len(CLUES)):
                    clues[row, column, clue] = found_clues[chosen[column], clue]


@njit(inline="always")
def _step(
    routes: Routes,
    middles: np.ndarray,
    weights: np.ndarray,
    steps: int,
    clue: int,
    scratch: tuple,
    count: int,
) -> int:
    """Share about `steps` steps among `middles` by weight. Each takes its own along its strongest ties."""
    steps_a_weight = steps / (weights.sum() + 1e-30)
    for place, middle in enumerate(middles):
        first = routes.starts[middle]
        last = min(first + 1 + int(steps_a_weight * weights[place]), routes.starts[middle + 1])
        count = _arrive(
            routes.members[first:last], routes.strength[first:last], weights[place], clue, scratch, count
        )
    return count


@njit(inline="always")
def _arrive(
    nodes: np.ndarray, weights: np.ndarray, scale: np.float32, clue: int, scratch: tuple, count: int
) -> int:
    source, pull, seen_by, found, mass = scratch
    for place, node in enumerate(nodes):
        if seen_by[node] != source:
            seen_by[node], found[count] = source, node
            mass[node, :] = 0
            count += pull[node] > -np.inf
        mass[node, clue] += scale * weights[place]
    return count


@njit(inline="always")
def _dot(ours: np.ndarray, row: int, theirs: np.ndarray, other_row: int) -> np.float32:
    total = np.float32(0)
    for component in range(RANK):
        total += ours[row, component] * theirs[other_row, component]
    return total
