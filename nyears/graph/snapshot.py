"""The graph as it was at one cutoff."""

import numpy as np
from numba import njit

from nyears.graph.lists import Lists
from nyears.graph.temporal import TemporalGraph

LEAST_DRAWN = 0.75  # of an unfinished period


class Snapshot:
    """Who was linked before `cutoff` (default: the graph's end).

    Nodes are numbered in name order from these links alone, so that nothing drawn from a snapshot can
    depend on later events. One more node, `newcomer`, has no links and stands for every other name.
    """

    def __init__(self, graph: TemporalGraph, cutoff: int | None = None) -> None:
        self.graph = graph
        self.cutoff = graph.end if cutoff is None else cutoff
        degree = _degrees(graph.node_count, *graph.links, self.cutoff)
        self.nodes = np.flatnonzero(degree).astype(np.int32)  # the graph's numbers for ours
        self.node_count = self.newcomer = len(self.nodes)
        self.left_count = graph.left_count and int(np.searchsorted(self.nodes, graph.left_count))
        self._numbers = np.full(graph.node_count + 1, self.newcomer, np.int32)
        self._numbers[self.nodes] = np.arange(self.node_count)
        self.degree = np.r_[degree[self.nodes], 0]
        starts = np.r_[0, self.degree.cumsum()]
        members, self.link_ids = _neighbours(starts, self._numbers, *graph.links, self.cutoff)
        self.neighbours = Lists(starts, members)  # sorted; `link_ids` are their positions in `graph.links`

    def clock(self, horizon: float) -> tuple[np.ndarray, int]:
        """The times of `graph.links`, and the moment from which an image measures their ages.

        No time passes while data is missing, or every node would look idle after a gap. And an unfinished
        period is drawn as if most of it had passed: a network that learned from whole years has seen no
        event under half a year old, and overrates them.
        """
        times, calendar, now = self.graph.links.times, self.graph.calendar, self.cutoff
        if calendar.end <= now < calendar.period_end:
            begun = calendar.whole_end
            now = max(now, begun + int(LEAST_DRAWN * (calendar.period_end - begun)))
            times = np.where(times >= begun, (begun + now) // 2, times)
        for start, end in calendar.long_gaps(horizon):
            if start < now:
                times = times + (min(end, now) - 1 - times).clip(0, min(end, now) - start)
        return times, now

    @property
    def possible_pairs(self) -> int:
        """How many pairs of known nodes there are, across the sides of a two-sided graph."""
        count, left = self.node_count, self.left_count
        return count * (count - 1) // 2 if left is None else left * (count - left)

    @property
    def unlinked_pairs(self) -> int:
        return self.possible_pairs - len(self.link_ids) // 2

    def number(self, graph_nodes: np.ndarray) -> np.ndarray:
        """Our numbers for the graph's. UNKNOWN (-1) and nodes with no link yet become `newcomer`."""
        return self._numbers[graph_nodes]

    def newcomers_in(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """How many ends of each pair have no link yet."""
        return (a == self.newcomer).astype(np.uint8) + (b == self.newcomer)

    def linked(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return positions(*self.neighbours.arrays, a, b) >= 0


@njit(nogil=True, cache=True)
def positions(starts: np.ndarray, members: np.ndarray, owners: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted member stands in its owner's sorted list, or -1."""
    found = np.full(len(owners), -1, np.int64)
    for pair in range(len(owners)):
        position, size = starts[owners[pair]], starts[owners[pair] + 1] - starts[owners[pair]]
        while size > 1:
            half = size >> 1
            position += half * (members[position + half] <= wanted[pair])
            size -= half
        if size and members[position] == wanted[pair]:
            found[pair] = position
    return found


@njit(nogil=True, cache=True)
def _degrees(
    node_count: int, low: np.ndarray, high: np.ndarray, starts: np.ndarray, times: np.ndarray, cutoff: int
) -> np.ndarray:
    degree = np.zeros(node_count, np.int64)
    for link in range(len(low)):
        known = times[starts[link]] < cutoff
        degree[low[link]] += known
        degree[high[link]] += known
    return degree


@njit(nogil=True, cache=True)
def _neighbours(
    list_starts: np.ndarray,
    numbers: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    starts: np.ndarray,
    times: np.ndarray,
    cutoff: int,
) -> tuple[np.ndarray, np.ndarray]:
    slot = list_starts.copy()
    members, link_ids = np.empty(list_starts[-1], np.int32), np.empty(list_starts[-1], np.int32)
    for link in range(len(low)):
        if times[starts[link]] < cutoff:
            a, b = numbers[low[link]], numbers[high[link]]
            members[slot[a]], link_ids[slot[a]] = b, link
            members[slot[b]], link_ids[slot[b]] = a, link
            slot[a] += 1
            slot[b] += 1
    return members, link_ids
