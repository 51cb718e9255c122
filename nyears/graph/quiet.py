"""Stretches of a series of counts that are far emptier than what came before them."""

from typing import NamedTuple

import numpy as np

FAINT = 0.03  # of the usual rate
LEAST_MISSING = 20  # events; a shorter silence may be chance, and fewer do not show the usual rate
LEAST_PAST = 3  # periods with events, for the same reason
SIMILAR, NEARBY = 0.6, 15  # times a stretch's own length
RESUMED_PERIODS = 5


class Series(NamedTuple):
    """The periods that have events, by rising number, and how many each has."""

    periods: np.ndarray
    counts: np.ndarray
    memory: int  # the usual rate is the median of this many periods

    def part(self, rows: slice) -> "Series":
        return Series(self.periods[rows], self.counts[rows], self.memory)

    def backwards(self) -> "Series":
        return Series(-self.periods[::-1], self.counts[::-1], self.memory)


class Quiet(NamedTuple):
    """It lies between two positions in a series. `after` is the series' length if nothing follows."""

    before: int
    after: int
    length: int  # periods


def unusual_quiet(series: Series, stop: int | None = None, most_strays: float = 0) -> list[Quiet]:
    """Those that do not recur, as weekends and holidays do. The series is known up to period `stop`.

    The last one runs to the end if no more than `most_strays` scattered events are left in it.
    """
    stretches = _all_quiet(series, int(series.periods[-1]) + 1 if stop is None else stop, most_strays)
    where = series.periods[[quiet.before for quiet in stretches]]
    length = np.array([quiet.length for quiet in stretches])

    def recurs(at: int) -> bool:
        reach = NEARBY * length[at]
        nearby = length[slice(*np.searchsorted(where, [where[at] - reach, where[at] + reach + 1]))]
        return int(np.count_nonzero(nearby >= SIMILAR * length[at])) > 2  # itself and two others

    return [quiet for at, quiet in enumerate(stretches) if not recurs(at)]


def _all_quiet(series: Series, stop: int, most_strays: float) -> list[Quiet]:
    periods, counts = [*series.periods.tolist(), stop], [*series.counts.tolist(), 0]
    own_rates = series.counts / np.diff(series.periods, prepend=series.periods[0] - 1)
    rates = _running_median(own_rates, series.memory).tolist()
    found, before = [], max(LEAST_PAST - 1, int(np.searchsorted(series.counts.cumsum(), LEAST_MISSING)))
    while before < len(rates):
        allowed, after, best_slack, inside = FAINT * rates[before], before + 1, 0.0, 0
        for at in range(before + 1, len(periods)):
            length = periods[at] - periods[before] - 1
            if allowed * length - inside > best_slack:
                after, best_slack = at, allowed * length - inside
            inside += counts[at]
            if inside > allowed * (length + 1):
                break
        else:
            busy = np.count_nonzero(own_rates[before + 1 :] > rates[before] / 3)
            if inside <= most_strays and not (busy >= RESUMED_PERIODS and inside >= LEAST_MISSING):
                after = len(rates)
        length = periods[after] - periods[before] - 1
        if rates[before] * length >= LEAST_MISSING:
            found.append(Quiet(before, after, length))
        before = after
    return found


def _running_median(values: np.ndarray, memory: int) -> np.ndarray:
    """The lower median of each value and those just before it."""
    windows = np.lib.stride_tricks.sliding_window_view(np.r_[np.full(memory - 1, np.inf), values], memory)
    rows = np.arange(len(values))
    return np.sort(windows)[rows, np.minimum(rows, memory - 1) // 2]
