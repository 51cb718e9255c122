"""The moments to go back to."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np

from nyears.common.errors import NYearsError
from nyears.graph.temporal import TemporalGraph
from nyears.graph.time import (
    DAY,
    PERIOD_LENGTH,
    DateLike,
    format_date,
    format_horizon,
    nearest_boundary,
)
from nyears.graph.windows import HORIZONS_NEEDED, Window, whole_periods, window_ending

CLOSEST = 1 / 3  # horizons between two cutoffs
MOST = 100


def past_windows(graph: TemporalGraph, horizon: float, cutoffs: int | Iterable[DateLike]) -> list[Window]:
    """Earliest first. A count of cutoffs goes back a horizon at a time, or less if the history is short."""
    length, period = whole_periods(graph, horizon), PERIOD_LENGTH[graph.resolution]
    end = graph.calendar.whole_end
    # Cutoffs fall between days wherever they can, so that --as-of can name them.
    grain = (
        "day"
        if graph.resolution == "second" and graph.end % DAY == 0 and length >= 3 * DAY
        else graph.resolution
    )
    latest = nearest_boundary(window_ending(graph, horizon, end).cutoff, grain)
    room = latest - graph.start - np.ceil(HORIZONS_NEEDED * length / period - 1e-3) * period
    if room < -0.05 * period:
        fitting = round((end - graph.start) / period) // (HORIZONS_NEEDED + 1) * period
        fix = f"a horizon of {format_horizon(fitting)} would fit" if fitting else "no horizon would fit"
        raise NYearsError(
            f"the history ({format_date(graph.first)} to {format_date(graph.end - 1)}) is too short to "
            f"backtest {format_horizon(horizon)}, which needs {HORIZONS_NEEDED + 1} horizons of it; {fix}"
        )
    if isinstance(cutoffs, Integral):
        if int(cutoffs) > MOST:
            raise NYearsError(f"the most cutoffs is {MOST}; to name a year, give it as text or with --cutoff")
        room = max(room - (PERIOD_LENGTH[grain] > period) * DAY, 0)
        count = min(int(cutoffs), 1 + int(room / (CLOSEST * length)))
        step = min(length, room / max(count - 1, 1))
        starts = {nearest_boundary(latest - back * step, grain) for back in range(count)}
    else:
        dates = cutoffs if isinstance(cutoffs, Iterable) and not isinstance(cutoffs, str) else [cutoffs]
        starts = {graph.as_of(date).end for date in dates}
    if not starts:
        raise NYearsError("a backtest needs at least one cutoff")
    if max(starts) > latest + min(DAY, length / 100):  # leap days
        raise NYearsError(
            f"what followed {format_date(max(starts) - 1)} for {format_horizon(horizon)} is not all in the "
            f"graph; use {format_date(latest - 1)} or earlier"
        )
    return [
        Window(start, end if start >= latest else min(nearest_boundary(start + length, grain), end))
        for start in sorted(starts)
    ]
