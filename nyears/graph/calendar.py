"""Which stretch of time a graph's events really cover. A file's first and last dates often mislead."""

from typing import NamedTuple

import numpy as np

from nyears.graph.quiet import LEAST_MISSING, STRAY_SHARE, Series, unusual_quiet
from nyears.graph.time import (
    DAY,
    PERIOD_LENGTH,
    Resolution,
    detect_resolution,
    format_date,
    period_start,
)

# A history shorter than this ends at its last event; a longer one at the end of that day.
SHORT_HISTORY = 30 * DAY
STRAY_DELAY = 3  # days, or the finer steps of a short history
UNFINISHED = 0.8  # of the events expected in a period
FASTEST_GROWTH = 0.4  # that is expected to go on, as the log of one period over the one before
IN_PRESS = 0.15  # of the events in an unfinished period before them
SHORTEST_GAP, RECENT = 0.1, 4  # horizons
PILE_HEIGHT, PILE_EVENTS, PILE_NODES = 8, 0.01, 0.1  # times the busy days nearby; shares of the graph


class Span(NamedTuple):
    start: int
    end: int


class Pile(NamedTuple):
    """A day on which so much happened, all over the graph, that it probably stands in for lost dates."""

    start: int
    end: int
    events: int


class Calendar(NamedTuple):
    resolution: Resolution
    start: int  # of the first period, leaving out stray early events
    end: int  # the first second that nothing is known of
    last: int  # the last event that is not a stray
    strays: int  # events after that, which no forecast uses
    filled: float  # how much of the events expected in the last period it has; 1 unless clearly too few
    collapses: bool  # its last two years each fell by half or more, and that is believed
    gaps: tuple[Span, ...]  # where data is missing
    piles: tuple[Pile, ...]

    @property
    def period_end(self) -> int:
        """Where the last period would end if it were finished."""
        return int(period_start(self.end - 1, self.resolution, 1))

    @property
    def whole_end(self) -> int:
        """Where the last finished period ends."""
        return self.end if self.end == self.period_end else int(period_start(self.end, self.resolution))

    def long_gaps(self, horizon: float) -> list[Span]:
        """The gaps that matter at this horizon."""
        return [gap for gap in self.gaps if gap.end - gap.start >= SHORTEST_GAP * horizon]

    def remarks(self, horizon: float) -> list[str]:
        """What is assumed in a forecast this far ahead, for the user."""
        remarks, until = [], format_date(self.end - 1)
        if self.strays:
            remarks.append(
                f"{self.strays:,} stray event{'s' * (self.strays > 1)} dated long after the rest "
                f"{'are' if self.strays > 1 else 'is'} set aside; forecasts run from {until}"
            )
        if self.filled < 1:
            shortfall = f"the last {self.resolution} has {self.filled:.0%} of the events expected in it"
            remarks.append(
                f"{shortfall}, so it counts as unfinished and forecasts run from {until}; --as-of sets that "
                f"day, and --as-of {format_date(self.period_end - 1)} makes the {self.resolution} whole"
                if self.end < self.period_end
                else f"{shortfall}, but counts as whole; if it is unfinished, give --as-of the day of export"
            )
        if self.collapses:
            remarks.append(
                "the steep fall in the last two years counts as real; if one is unfinished and the other in "
                "press, give --as-of the day of export"
            )
        remarks += [
            f"there are hardly any events from {format_date(gap.start)} to {format_date(gap.end - 1)}, "
            "which counts as missing data"
            for gap in self.long_gaps(horizon)
            if gap.end > self.end - RECENT * horizon and gap.end - gap.start >= DAY
        ]
        return remarks + [
            f"{pile.events:,} events are dated {format_date(pile.start)}, far more than at any time near it; "
            "they count as links, but do not teach when links are made"
            for pile in self.piles
        ]


def find_calendar(source: np.ndarray, target: np.ndarray, time: np.ndarray, cutoff: int | None) -> Calendar:
    """A `cutoff` is the user's word on where the history ends, so with one no late event is a stray."""
    steps = _Steps(time)
    first, last = _without_strays(steps, keep_late=cutoff is not None)
    kept = time if first <= time.min() and last > time.max() else time[(time >= first) & (time < last)]
    resolution, (first, last) = steps.period or detect_resolution(kept), (int(kept.min()), int(kept.max()))
    is_coarser = PERIOD_LENGTH[resolution] > max(steps.length, DAY)  # than it looked with the strays
    steps = _Steps(kept, resolution) if is_coarser else steps.between(first, last)

    filled = _filled(steps.series) if steps.length > DAY else 1.0
    end = _end(resolution, first, last, cutoff, filled)
    gaps = steps.gaps(end)
    if resolution == "second" and cutoff is None and end > last + 1:
        gaps.append(Span(last + 1, end))  # the file may have been made in the course of that day
    return Calendar(
        resolution,
        int(period_start(first, resolution)),
        end,
        last,
        0 if kept is time else int(np.count_nonzero(time > last)),
        filled if period_start(last, resolution, 1) >= end else 1.0,
        filled == 1 and resolution == "year" and _collapses(steps.series.counts),
        tuple(gaps),
        tuple(_piles(steps, source, target, time)) if resolution != "year" else (),
    )


class _Steps:
    """Events counted by day, by the longer period that nearly all have, or finely in a short history."""

    def __init__(self, time: np.ndarray, resolution: Resolution | None = None) -> None:
        days, counts = _tally(time // DAY)
        share = counts.cumsum() / len(time)
        core = days[(share > STRAY_SHARE) & (share - counts / len(time) < 1 - STRAY_SHARE)]
        rising = np.sort(counts)
        main = days[counts >= rising[np.searchsorted(rising.cumsum(), STRAY_SHARE * len(time), "right")]]
        resolution = resolution or detect_resolution((main if len(main) > 2 else days) * DAY)
        self.period = resolution if PERIOD_LENGTH[resolution] > DAY and len(days) > 1 else None
        self.length: float = PERIOD_LENGTH[resolution] if self.period else DAY
        if self.period:
            numbers = np.round(period_start(days * DAY, self.period) / self.length).astype(np.int64)
            numbers, counts = _tally(numbers, counts)
        elif np.ptp(core) * DAY <= SHORT_HISTORY and (time % DAY).any():
            self.length = max(int(np.ptp(np.quantile(time, [STRAY_SHARE, 1 - STRAY_SHARE]))) // 1000, 1)
            numbers, counts = np.unique(time // self.length, return_counts=True)
        else:
            numbers = days
        self.series = Series(numbers, counts, 3 if self.period == "year" else 15)

    def start_of(self, number: int) -> int:
        if self.period:
            return int(period_start(int((number + 0.5) * self.length), self.period))
        return int(number * self.length)

    def number_of(self, time: int) -> int:
        if self.period:
            return round(int(period_start(time, self.period)) / self.length)
        return int(time // self.length)

    def between(self, first: int, last: int) -> "_Steps":
        bounds = np.searchsorted(self.series.periods, [self.number_of(first), self.number_of(last) + 1])
        self.series = self.series.part(slice(*bounds))
        return self

    def gaps(self, end: int) -> list[Span]:
        periods = np.r_[self.series.periods, self.number_of(end - 1) + 1]
        return [
            Span(self.start_of(periods[before] + 1), min(self.start_of(periods[after]), end))
            for before, after, _ in unusual_quiet(self.series, int(periods[-1]))
        ]


def _tally(numbers: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    least = numbers.min()
    counts = np.bincount(numbers - least, weights).astype(np.int64)
    return np.flatnonzero(counts) + least, counts[counts > 0]


def _without_strays(steps: _Steps, *, keep_late: bool) -> Span:
    series = steps.series

    def trimmed(series: Series) -> Series:
        for before, after, length in unusual_quiet(series)[-1:]:
            if after == len(series.periods) and (steps.period or length > STRAY_DELAY):
                return series.part(slice(before + 1))
        return series

    if not keep_late:
        series = trimmed(series)
        if steps.period and _in_press(series):
            series = series.part(slice(-1))
    series = trimmed(series.backwards()).backwards()
    return Span(steps.start_of(series.periods[0]), steps.start_of(series.periods[-1] + 1))


def _filled(series: Series) -> float:
    """The last period's events over those that the trend leads one to expect, if unusually few; or else 1."""
    periods, counts = series.periods[-26:], series.counts[-26:]
    if len(counts) < 2 or counts[-2] < LEAST_MISSING:
        return 1.0
    changes = np.diff(np.log(counts))
    earlier = (changes / np.diff(periods))[:-1]
    growth = min(np.median(earlier[-3:]), earlier[-1], FASTEST_GROWTH) if len(earlier) else 0
    share, decline = float(np.exp(changes[-1] - growth)), np.exp(min(growth, 0))
    # Seasons and uneven years make such falls again and again, and a decline may steepen.
    comparable = counts[:-2] >= max(LEAST_MISSING, counts[-2] / 10)
    is_usual = np.count_nonzero(comparable & (np.exp(earlier) / decline < np.sqrt(share))) >= 2
    return (
        1.0 if is_usual or share > min(UNFINISHED * np.sqrt(decline), 1 - 2.5 / counts[-2] ** 0.5) else share
    )


def _collapses(counts: np.ndarray) -> bool:
    return len(counts) > 2 and counts[-2] >= LEAST_MISSING and bool((counts[-2:] <= counts[-3:-1] / 2).all())


def _in_press(series: Series) -> bool:
    """Whether the last period is a few events beyond an unfinished one."""
    counts = series.counts
    return len(counts) > 2 and counts[-1] < IN_PRESS * counts[-2] and _filled(series.part(slice(-1))) < 1


def _end(resolution: Resolution, first: int, last: int, cutoff: int | None, filled: float) -> int:
    if cutoff is None and resolution == "second" and last - first > SHORT_HISTORY:
        resolution = "day"
    known = last if cutoff is None else cutoff - 1
    begun, over = (int(period_start(known, resolution, ahead)) for ahead in (0, 1))
    if PERIOD_LENGTH[resolution] <= DAY:
        return over
    if last < begun:  # this period's events may be dated later in it, so it is not known yet
        return int(period_start(known + 1, resolution))
    passed = begun + int(np.ceil(filled * (over - begun) / DAY)) * DAY
    # A cutoff tells how much has passed, unless the events show that much more has.
    return cutoff if cutoff is not None and filled < 1 and 2 * (cutoff - begun) >= passed - begun else passed


def _piles(steps: _Steps, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> list[Pile]:
    """The first period is never one: many files start with all the links that there were by then."""
    piles, (periods, counts, _) = [], steps.series
    high = [
        at
        for at in np.flatnonzero(counts[1:] >= max(PILE_EVENTS * len(time), 5 * LEAST_MISSING)) + 1
        if len(nearby := np.sort(counts[max(at - 30, 0) : at + 31])) >= 10
        and counts[at] >= PILE_HEIGHT * nearby[-4]
    ]
    # Those that recur, as 1 January does where some rows have only a year, are seasons.
    recurring = np.sort(counts[high])[-3] if len(high) > 2 else 0
    for at in high:
        start, end = steps.start_of(periods[at]), steps.start_of(periods[at] + 1)
        then = (time >= start) & (time < end)
        # One paper with very many authors makes as many events, but among few nodes.
        is_wide = len(np.union1d(source[then], target[then])) >= PILE_NODES * max(source.max(), target.max())
        if is_wide and counts[at] >= 3 * recurring:
            piles.append(Pile(int(time[then].min()), end, int(counts[at])))
    return piles
