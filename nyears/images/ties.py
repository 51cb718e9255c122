"""One pass over a snapshot's events: how strong and how old each link is, and how active each node."""

from typing import NamedTuple

import numpy as np
from numba import njit

from nyears.common.threads import run_ranges
from nyears.graph.snapshot import Snapshot
from nyears.images.axes import (
    DECAY_OF_TICK,
    DECAYS,
    LAST_TICK,
    ROW_OF_TICK,
    SIZE,
    TICKS_PER_HORIZON,
    WEIGHT_OF_TICK,
)

SERIES = ("events", "new links", "active spells", "spell sizes")


class Ties(NamedTuple):
    """The first six run along `snapshot.neighbours.members`, and the rest along the nodes.

    A spell is a tick (1/192 of a horizon) in which a node had events: roughly one paper, post or order.
    """

    weight: np.ndarray  # the link's weight w
    latest: np.ndarray  # its events under a decay of 1/12,
    recent: np.ndarray  # of 1/3,
    events: np.ndarray  # and of none
    first_row: np.ndarray  # age row of the first contact
    last_row: np.ndarray  # age row of the last contact
    totals: np.ndarray  # [nodes, SERIES, DECAYS]
    ticks: np.ndarray  # [nodes, 2]: age of the first event and of the last
    spells: np.ndarray  # [nodes, age row, log2 of the spell's events]

    def total(self, series: str, decay: float) -> np.ndarray:
        """Each node's sum of one of `SERIES` under one of `DECAYS`."""
        return self.totals[:, SERIES.index(series), DECAYS.index(decay)]


def measure_ties(snapshot: Snapshot, horizon: float) -> Ties:
    entries, nodes, links = len(snapshot.link_ids), len(snapshot.degree), snapshot.graph.links
    weight, latest, recent, events = (np.empty(entries, np.float32) for _ in range(4))
    ties = Ties(
        weight,
        latest,
        recent,
        events,
        np.empty(entries, np.uint8),
        np.empty(entries, np.uint8),
        np.zeros((nodes, len(SERIES), len(DECAYS)), np.float32),
        np.empty((nodes, 2), np.int32),
        np.zeros((nodes, SIZE, SIZE), np.float32),
    )
    history = snapshot.neighbours.starts, snapshot.link_ids, links.starts, *snapshot.clock(horizon)
    run_ranges(_measure, nodes, *history, TICKS_PER_HORIZON / horizon, *ties)
    return ties


@njit(nogil=True, cache=True)
def _measure(
    start: int,
    stop: int,
    starts: np.ndarray,
    link_ids: np.ndarray,
    event_starts: np.ndarray,
    times: np.ndarray,
    cutoff: int,
    ticks_per_second: float,
    weights: np.ndarray,
    latest_events: np.ndarray,
    recent_events: np.ndarray,
    all_events: np.ndarray,
    first_row: np.ndarray,
    last_row: np.ndarray,
    totals: np.ndarray,
    ticks: np.ndarray,
    spells: np.ndarray,
) -> None:
    events_at, links_at = np.zeros(LAST_TICK + 1, np.int32), np.zeros(LAST_TICK + 1, np.int32)
    active = np.empty(LAST_TICK + 2, np.int32)
    for node in range(start, stop):
        count = 0
        for entry in range(starts[node], starts[node + 1]):
            first, end = event_starts[link_ids[entry]], event_starts[link_ids[entry] + 1]
            weight = sharp = recent = events = np.float32(0)
            for event in range(first, end):
                if times[event] >= cutoff:
                    break
                tick = min(int((cutoff - times[event]) * ticks_per_second), LAST_TICK)
                if event == first:
                    first_row[entry] = ROW_OF_TICK[tick]
                    links_at[tick] += 1
                last_row[entry] = ROW_OF_TICK[tick]
                weight += WEIGHT_OF_TICK[tick]
                sharp += DECAY_OF_TICK[tick, 0]
                recent += DECAY_OF_TICK[tick, 1]
                events += np.float32(1)
                active[count] = tick
                count += events_at[tick] == 0
                events_at[tick] += 1
            weights[entry], all_events[entry] = weight, events
            latest_events[entry], recent_events[entry] = sharp, recent

        ticks[node, 0], ticks[node, 1] = 0, LAST_TICK
        for tick in active[:count]:
            size = events_at[tick]
            for decay in range(len(DECAYS)):
                left = DECAY_OF_TICK[tick, decay]
                totals[node, 0, decay] += left * size
                totals[node, 1, decay] += left * links_at[tick]
                totals[node, 2, decay] += left
                totals[node, 3, decay] += left * np.sqrt(size)
            spells[node, ROW_OF_TICK[tick], min(int(np.log2(size + 0.5)), SIZE - 1)] += 1
            ticks[node, 0], ticks[node, 1] = max(ticks[node, 0], tick), min(ticks[node, 1], tick)
            events_at[tick] = links_at[tick] = 0
