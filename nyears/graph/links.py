"""Events grouped by pair, from which the graph at any cutoff is one pass away."""

from typing import NamedTuple

import numpy as np
from numba import njit

from nyears.common.errors import NYearsError


class Links(NamedTuple):
    """Distinct pairs, `low < high`, sorted. Pair i linked at `times[starts[i]:starts[i + 1]]`, rising."""

    low: np.ndarray
    high: np.ndarray
    starts: np.ndarray
    times: np.ndarray

    @property
    def first(self) -> np.ndarray:
        """When each pair first linked."""
        return self.times[self.starts[:-1]]


# Pairs are numbered in 31 bits, and both directions of each in 32.
MOST_EVENTS = 2**31 - 1


def pair_keys(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """One number for each pair, whichever way round it is. They sort as `Links` does."""
    return np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b)


def group_events(node_count: int, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> Links:
    if len(time) >= MOST_EVENTS:
        raise NYearsError(f"the graph has {len(time):,} events; the limit is {MOST_EVENTS - 1:,}")
    if (time[1:] < time[:-1]).any():
        order = np.argsort(time)
        source, target, time = source[order], target[order], time[order]
    return Links(*_group_sorted_events(node_count, source, target, time))


@njit(nogil=True, cache=True)
def _group_sorted_events(
    node_count: int, source: np.ndarray, target: np.ndarray, time: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Two stable counting sorts, by the high end and then the low one."""
    count = len(time)
    low_slot, high_slot = np.zeros(node_count + 1, np.int64), np.zeros(node_count + 1, np.int64)
    for event in range(count):
        low_slot[min(source[event], target[event]) + 1] += 1
        high_slot[max(source[event], target[event]) + 1] += 1
    low_slot, high_slot = np.cumsum(low_slot), np.cumsum(high_slot)

    lows, times_by_high = np.empty(count, np.int32), np.empty(count, np.int64)
    for event in range(count):
        node = max(source[event], target[event])
        lows[high_slot[node]] = min(source[event], target[event])
        times_by_high[high_slot[node]] = time[event]
        high_slot[node] += 1

    highs, times = np.empty(count, np.int32), np.empty(count, np.int64)
    event = 0
    for node in range(node_count):
        while event < high_slot[node]:
            slot = low_slot[lows[event]]
            highs[slot], times[slot] = node, times_by_high[event]
            low_slot[lows[event]] += 1
            event += 1

    starts = np.empty(count + 1, np.int64)
    pairs = event = 0
    for node in range(node_count):
        previous = -1
        while event < low_slot[node]:
            if highs[event] != previous:
                previous = highs[event]
                lows[pairs], highs[pairs], starts[pairs] = node, previous, event
                pairs += 1
            event += 1
    starts[pairs] = count
    return lows[:pairs].copy(), highs[:pairs].copy(), starts[: pairs + 1].copy(), times
