"""What two nodes have in common: the raw sums behind a pair's planes, on the CPU."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from nyears.common.prefetch import prefetch
from nyears.images.axes import SIZE
from nyears.images.reach import AHEAD, reach_rows
from nyears.images.walks import KEPT

SUMS = 13


class PairTables(NamedTuple):
    """Everything that a pair's planes are drawn from: NumPy arrays, or tensors on a device."""

    starts: Any  # neighbour lists
    members: Any
    rows: Any  # age row of each link's last contact
    values: Any  # [entries, 4]: a common neighbour adds the product of its two links' values
    walk_starts: Any
    walk_members: Any
    walk_mass: Any
    walk_rows: Any  # only in a two-sided graph, whose shared plane counts paths of three steps
    degree: Any
    recent: Any  # [nodes, 2, depth, SIZE]: the node's embedding, and the mean of its neighbours'
    lasting: Any  # the same with no decay


def new_marks(tables: PairTables) -> np.ndarray:
    """Scratch space for one thread. It never needs clearing: a mark counts only inside its owner's list."""
    return np.full((len(tables.degree), 2), np.iinfo(np.uint32).max, np.uint32)


def overlaps(
    tables: PairTables, marks: np.ndarray, first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Shared neighbours by the two links' ages, the reach plane's rows, and `SUMS` sums over paths.

    It is quickest when pairs with the same first end are adjacent.
    """
    shared, sums = np.zeros((len(first), SIZE, SIZE), np.float32), np.zeros((len(first), SUMS), np.float32)
    longest = (tables.starts[second + 1] - tables.starts[second]).max(initial=KEPT)
    hits = np.empty((2, longest + 1), np.uint32)
    _paths(tables, marks, hits, first, second, shared, sums)
    reach = [reach_rows(vectors, first, second) for vectors in (tables.recent, tables.lasting)]
    return shared, np.concatenate(reach, axis=1), sums


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _paths(
    tables: PairTables,
    marks: np.ndarray,
    hits: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    shared: np.ndarray,
    sums: np.ndarray,
) -> None:
    starts, members, rows, values, walk_starts, walk_members, mass, walk_rows, degree, _, _ = tables
    for pair in range(len(first)):
        a, b, coming = first[pair], second[pair], second[min(pair + AHEAD, len(first) - 1)]
        prefetch(members, starts[coming], min(starts[coming + 1], starts[coming] + 64))
        prefetch(walk_members, walk_starts[coming], walk_starts[coming + 1])
        if pair == 0 or a != first[pair - 1]:
            for entry in range(starts[a], starts[a + 1]):
                marks[np.uint32(members[np.uint64(entry)]), 0] = entry
            for entry in range(walk_starts[a], walk_starts[a + 1]):
                marks[np.uint32(walk_members[np.uint64(entry)]), 1] = entry
        bounds = starts[a], starts[a + 1] - starts[a], walk_starts[a], walk_starts[a + 1] - walk_starts[a]

        linked, walked = _match(members, starts[b], starts[b + 1], marks, bounds, hits)
        sums[pair, 0] = linked
        for hit in range(linked):
            theirs = hits[0, hit]
            ours = marks[members[theirs], 0]
            shared[pair, rows[ours], rows[theirs]] += 1
            sums[pair, 1] += np.float32(1) / degree[members[theirs]]
            for kind in range(4):
                sums[pair, 2 + kind] += values[ours, kind] * values[theirs, kind]
        for hit in range(walked):
            theirs = hits[1, hit]
            ours = marks[members[theirs], 1]
            for kind in range(2):
                sums[pair, 6 + kind] += mass[ours, kind] * values[theirs, 0]
            if len(walk_rows) and walk_rows[ours] < SIZE:
                shared[pair, walk_rows[ours], rows[theirs]] += 1

        linked, walked = _match(walk_members, walk_starts[b], walk_starts[b + 1], marks, bounds, hits)
        for hit in range(linked):
            theirs = hits[0, hit]
            ours = marks[walk_members[theirs], 0]
            for kind in range(2):
                sums[pair, 8 + kind] += values[ours, 0] * mass[theirs, kind]
            if len(walk_rows) and walk_rows[theirs] < SIZE:
                shared[pair, rows[ours], walk_rows[theirs]] += 1
        for hit in range(walked):
            theirs = hits[1, hit]
            ours = marks[walk_members[theirs], 1]
            sums[pair, 10] += mass[ours, 0] * mass[theirs, 0]
            sums[pair, 11] += mass[ours, 0] * mass[theirs, 1] + mass[ours, 1] * mass[theirs, 0]
            sums[pair, 12] += mass[ours, 1] * mass[theirs, 1]


@njit(nogil=True, cache=True)
def _match(
    members: np.ndarray, start: int, stop: int, marks: np.ndarray, bounds: tuple[int, ...], hits: np.ndarray
) -> tuple[int, int]:
    """List, without branching, the entries whose member is among the marked neighbours and walk ends."""
    linked = walked = 0
    for entry in range(start, stop):
        node = np.uint32(members[np.uint64(entry)])
        is_linked = np.uint32(marks[node, 0] - bounds[0]) < np.uint32(bounds[1])
        is_walked = np.uint32(marks[node, 1] - bounds[2]) < np.uint32(bounds[3])
        hits[0, np.uint64(linked)] = hits[1, np.uint64(walked)] = entry
        linked += int(is_linked)
        walked += int(is_walked)
    return linked, walked
