"""Where short walks from each node mostly end. Joining two such lists measures paths of 3 to 8 steps."""

from typing import NamedTuple

import numpy as np
from numba import njit

from nyears.common.threads import run_ranges
from nyears.graph.lists import Lists
from nyears.graph.snapshot import positions
from nyears.images.axes import SIZE

BRANCHES = 24  # a walk follows only this many of a node's strongest ties
KEPT = 64
TWO, FOUR = 0, 1  # the columns of a walk's mass, by its steps
FOUR_STEP_GAIN = np.float32(8)  # longer walks spread thinner, and would otherwise never be kept


class Walks(NamedTuple):
    lists: Lists
    mass: np.ndarray  # [entries, 2]: after `TWO` steps, and after `FOUR`
    rows: (
        np.ndarray
    )  # if asked for: the age row of the freshest first step that reaches the end in two, or SIZE


class _Table(NamedTuple):
    """Lists of bounded length, as rows."""

    counts: np.ndarray
    members: np.ndarray
    mass: np.ndarray


def _table(nodes: int, width: int) -> _Table:
    return _Table(
        np.zeros(nodes, np.int32), np.zeros((nodes, width), np.int32), np.zeros((nodes, width, 2), np.float32)
    )


def find_walks(neighbours: Lists, values: np.ndarray, rows: np.ndarray | None = None) -> Walks:
    """The `KEPT` likeliest ends, other than the node itself, of walks whose steps weigh `values`."""
    nodes = len(neighbours)
    one, two, ends = _table(nodes, BRANCHES), _table(nodes, BRANCHES), _table(nodes, KEPT)
    run_ranges(_strongest, nodes, *neighbours.arrays, values, one)
    run_ranges(_spread, nodes, (one, _table(nodes, 0)), two)
    run_ranges(_spread, nodes, (one, two), ends)
    used, end_rows = np.arange(KEPT) < ends.counts[:, None], np.empty(0, np.uint8)
    if rows is not None:
        steps = positions(*neighbours.arrays, np.arange(nodes).repeat(BRANCHES), one.members.ravel())
        end_rows = _freshest_rows(one, rows[steps].reshape(nodes, BRANCHES), ends)[used]
    del one, two
    mass = ends.mass.view(np.int64)[used].view(np.float32)  # masking is far quicker on one number a row
    return Walks(Lists(np.r_[0, ends.counts.cumsum(dtype=np.int64)], ends.members[used]), mass, end_rows)


@njit(nogil=True, cache=True)
def largest_positions(scores: np.ndarray, most: int, chosen: np.ndarray) -> int:
    """Put the positions of the `most` largest scores (positive; the earlier of equals) in `chosen`."""
    bits = scores.view(np.int32)  # positive floats sort as their bits do
    low, high = np.int32(0), np.int32(0x7F800000)
    above = np.int32(len(bits))
    while above > most and high - low > 1:  # bisect for the threshold; counting vectorises, sorting does not
        middle = np.int32(low + (high - low) // 2)
        count = np.int32(0)
        for position in range(len(bits)):
            count = np.int32(count + (bits[position] >= middle))
        if count >= most:
            low, above = middle, count
        else:
            high = middle
    ties = most
    for position in range(len(bits)):
        ties -= bits[position] > low
    taken = 0
    for position in range(len(bits)):
        tied = (bits[position] == low) & (ties > 0)
        ties -= tied
        chosen[taken] = position
        taken += (bits[position] > low) | tied
    return taken


@njit(nogil=True, cache=True)
def _strongest(
    start: int, stop: int, starts: np.ndarray, members: np.ndarray, values: np.ndarray, out: _Table
) -> None:
    chosen = np.empty(BRANCHES + 1, np.int32)
    for node in range(start, stop):
        out.counts[node] = largest_positions(values[starts[node] : starts[node + 1]], BRANCHES, chosen)
        for slot in range(out.counts[node]):
            entry = starts[node] + chosen[slot]
            out.members[node, slot], out.mass[node, slot, 0] = members[entry], values[entry]


@njit(nogil=True, cache=True)
def _spread(start: int, stop: int, legs: tuple[_Table, _Table], out: _Table) -> None:
    """Take each of two kinds of leg twice, and keep the ends with the most mass from both."""
    room = 2 * BRANCHES * BRANCHES + 1
    mass = np.zeros((len(out.counts), 2), np.float32)
    seen_from = np.full(len(out.counts), -1, np.int32)
    reached, scores, chosen = (
        np.empty(room, np.int32),
        np.empty(room, np.float32),
        np.empty(KEPT + 1, np.int32),
    )
    for node in range(start, stop):
        count = 0
        seen_from[node] = node
        for kind in range(2):
            counts, members, weights = legs[kind]
            for slot in range(counts[node]):
                middle, weight = members[node, slot], weights[node, slot, 0]
                for next_slot in range(counts[middle]):
                    end = members[middle, next_slot]
                    reached[count] = end
                    count += seen_from[end] != node
                    seen_from[end] = node
                    mass[end, kind] += weight * weights[middle, next_slot, 0]
        for slot in range(count):
            scores[slot] = mass[reached[slot], 0] + FOUR_STEP_GAIN * mass[reached[slot], 1]
        out.counts[node] = largest_positions(scores[:count], out.members.shape[1], chosen)
        for slot in range(out.counts[node]):
            end = reached[chosen[slot]]
            out.members[node, slot] = end
            out.mass[node, slot, 0], out.mass[node, slot, 1] = mass[end, 0], mass[end, 1]
        for slot in range(count):
            mass[reached[slot], 0] = mass[reached[slot], 1] = 0
        mass[node, 0] = mass[node, 1] = 0


@njit(nogil=True, cache=True)
def _freshest_rows(legs: _Table, leg_rows: np.ndarray, ends: _Table) -> np.ndarray:
    rows, freshest = np.empty(ends.members.shape, np.uint8), np.empty(len(ends.counts), np.uint8)
    for node in range(len(ends.counts)):
        freshest[ends.members[node]] = SIZE
        for slot in range(legs.counts[node]):
            middle = legs.members[node, slot]
            for end in legs.members[middle, : legs.counts[middle]]:
                freshest[end] = min(freshest[end], leg_rows[node, slot])
        rows[node] = freshest[ends.members[node]]
    return rows
