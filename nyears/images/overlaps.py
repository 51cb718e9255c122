"""What two nodes have in common: the raw sums behind a pair's planes, on the CPU."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from nyears.images.axes import SIZE

WIDE_RANK, NARROW_RANK = 16 * SIZE, 8 * SIZE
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
    degree: Any
    recent: Any  # [nodes, 2, WIDE_RANK]: the node's embedding, and the mean of its neighbours'
    lasting: Any  # [nodes, 2, NARROW_RANK]: the same with no decay


def new_marks(tables: PairTables) -> np.ndarray:
    """Scratch space for one thread. It never needs clearing: a mark counts only inside its owner's list."""
    return np.full((len(tables.degree), 2), -1, np.int64)


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def overlaps(
    tables: PairTables, marks: np.ndarray, first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Shared neighbours by the two links' ages, dot products by band, and `SUMS` sums over paths.

    It is quickest when pairs with the same first end are adjacent.
    """
    starts, members, rows, values, walk_starts, walk_members, mass, degree, recent, lasting = tables
    shared = np.zeros((len(first), SIZE, SIZE), np.float32)
    reach = np.empty((len(first), SIZE, SIZE), np.float32)
    sums = np.zeros((len(first), SUMS), np.float32)
    longest = 0
    for b in second:
        longest = max(longest, starts[b + 1] - starts[b], walk_starts[b + 1] - walk_starts[b])
    hits = np.empty((2, longest + 1), np.int64)

    for pair in range(len(first)):
        a, b, total = first[pair], second[pair], sums[pair]
        if pair == 0 or a != first[pair - 1]:
            for entry in range(starts[a], starts[a + 1]):
                marks[members[entry], 0] = entry
            for entry in range(walk_starts[a], walk_starts[a + 1]):
                marks[walk_members[entry], 1] = entry
        bounds = starts[a], starts[a + 1], walk_starts[a], walk_starts[a + 1]

        linked, walked = _match(members, starts[b], starts[b + 1], marks, bounds, hits)
        for hit in range(linked):
            theirs = hits[0, hit]
            ours = marks[members[theirs], 0]
            shared[pair, rows[ours], rows[theirs]] += 1
            total[0] += 1
            total[1] += 1 / degree[members[theirs]]
            for kind in range(4):
                total[2 + kind] += values[ours, kind] * values[theirs, kind]
        for hit in range(walked):
            theirs = hits[1, hit]
            for kind in range(2):
                total[6 + kind] += mass[marks[members[theirs], 1], kind] * values[theirs, 0]

        linked, walked = _match(walk_members, walk_starts[b], walk_starts[b + 1], marks, bounds, hits)
        for hit in range(linked):
            theirs = hits[0, hit]
            for kind in range(2):
                total[8 + kind] += values[marks[walk_members[theirs], 0], 0] * mass[theirs, kind]
        for hit in range(walked):
            theirs = hits[1, hit]
            ours = marks[walk_members[theirs], 1]
            total[10] += mass[ours, 0] * mass[theirs, 0]
            total[11] += mass[ours, 0] * mass[theirs, 1] + mass[ours, 1] * mass[theirs, 0]
            total[12] += mass[ours, 1] * mass[theirs, 1]

        _bands(recent, a, b, WIDE_RANK // SIZE, reach, pair, 0)
        _bands(lasting, a, b, NARROW_RANK // SIZE, reach, pair, 4)
    return shared, reach, sums


@njit(inline="always")
def _match(
    members: np.ndarray, start: int, stop: int, marks: np.ndarray, bounds: tuple[int, ...], hits: np.ndarray
) -> tuple[int, int]:
    """List, without branching, the entries whose member is among the marked neighbours and walk ends."""
    linked = walked = 0
    for entry in range(start, stop):
        node = np.uint32(members[np.uint64(entry)])
        hits[0, np.uint64(linked)] = hits[1, np.uint64(walked)] = entry
        linked += np.uint64(marks[node, 0] - bounds[0]) < np.uint64(bounds[1] - bounds[0])
        walked += np.uint64(marks[node, 1] - bounds[2]) < np.uint64(bounds[3] - bounds[2])
    return linked, walked


@njit(inline="always", fastmath=True)
def _bands(vectors: np.ndarray, a: int, b: int, depth: int, reach: np.ndarray, pair: int, row: int) -> None:
    """Four rows of dot products. Each column takes in `depth` more components than the one before."""
    for ours in range(2):
        for theirs in range(2):
            so_far = np.float32(0)
            for column in range(SIZE):
                band = np.float32(0)
                for component in range(column * depth, (column + 1) * depth):
                    band += vectors[a, ours, np.uint64(component)] * vectors[b, theirs, np.uint64(component)]
                so_far += band
                reach[pair, row + 2 * ours + theirs, column] = so_far
