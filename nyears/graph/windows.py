"""Stretches of history to learn from and to test on."""

from typing import NamedTuple

import numpy as np

from nyears.common.errors import NYearsError
from nyears.graph.temporal import TemporalGraph
from nyears.graph.time import PERIOD_LENGTH, format_date, format_horizon, nearest_boundary, period_start

# Half a horizon to draw, one to learn from, and a later one to test on.
HORIZONS_NEEDED = 2.5
SHORTEST_WINDOW = 0.3  # horizons
EVENT_BUDGET = 120_000_000  # events times cutoffs in a horizon


class Window(NamedTuple):
    """Draw the graph as it was before `cutoff`; label by the links from then until before `end`."""

    cutoff: int
    end: int


def longest_horizon(graph: TemporalGraph) -> float:
    """The longest horizon, in seconds, that this history can train and test. 0 if there is none."""
    period = PERIOD_LENGTH[graph.resolution]
    return round((graph.end - graph.start) / period) // HORIZONS_NEEDED * period


def whole_periods(graph: TemporalGraph, horizon: float) -> int:
    """The horizon as this graph's dates can tell it: 1096 days of a monthly graph are 36 months."""
    period = PERIOD_LENGTH[graph.resolution]
    periods = round(horizon / period)
    if abs(periods * period - horizon) > 0.2 * horizon:
        raise NYearsError(
            f"this graph is dated by {graph.resolution}, so it cannot tell a horizon of "
            f"{format_horizon(horizon)}; use a whole number of {graph.resolution}s"
        )
    return round(periods * period)


def check_history(graph: TemporalGraph, horizon: float) -> None:
    longest = longest_horizon(graph)
    if whole_periods(graph, horizon) > longest + 1:
        fix = f"a horizon of {format_horizon(longest)} would fit" if longest else "no horizon would fit"
        raise NYearsError(
            f"the history ({format_date(graph.first)} to {format_date(graph.end - 1)}) is too short to train "
            f"for {format_horizon(horizon)}, which needs {HORIZONS_NEEDED} horizons of it; {fix}"
        )


def window_ending(graph: TemporalGraph, horizon: float, end: float) -> Window:
    """The window of one horizon that ends on the period boundary nearest to `end`."""
    end = nearest_boundary(end, graph.resolution)
    return Window(nearest_boundary(end - whole_periods(graph, horizon), graph.resolution), end)


def window_from(graph: TemporalGraph, horizon: float, cutoff: int, limit: int) -> Window | None:
    """The window that starts at `cutoff`, cut short at `limit`. None if too little of it is left."""
    end = min(nearest_boundary(cutoff + whole_periods(graph, horizon), graph.resolution), limit)
    return Window(cutoff, end) if end - cutoff >= SHORTEST_WINDOW * horizon else None


def training_cutoffs(graph: TemporalGraph, horizon: float, count: int) -> list[int]:
    """Up to `count` cutoffs, latest first, a sixth of a horizon apart.

    They lie further apart if there are too few to span three horizons, or if snapshots are costly.
    One is always a horizon before the end, to test on.
    """
    wanted = max(steps for steps in (1, 2, 3, 6) if steps <= max(count // 3, 1))
    steps = max(
        steps for steps in (1, 2, 3, 6) if steps <= np.clip(EVENT_BUDGET // graph.event_count, 1, wanted)
    )
    step, last = whole_periods(graph, horizon) / steps, window_ending(graph, horizon, graph.end).cutoff
    moments = (last - back * step for back in range(1 - steps, count))
    usable = [
        cutoff
        for cutoff in dict.fromkeys(nearest_boundary(moment, graph.resolution) for moment in moments)
        if cutoff >= period_start(graph.first, graph.resolution, 1)
        and window_from(graph, horizon, cutoff, graph.end)
    ]
    return usable[: max(2, count * steps // wanted)]
