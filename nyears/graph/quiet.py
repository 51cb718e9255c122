"""Stretches of a series of counts that are far emptier than what came before them."""

from typing import NamedTuple

import numpy as np

FAINT = 0.03  # of the usual rate
LEAST_MISSING = 20  # events; a shorter silence may be chance, and fewer do not show the usual rate
STRAY_SHARE, FEW_STRAYS = 0.02, 3  # the most events in a quiet stretch: this share, or else this many
FAR_STRAYS = 10  # times as many, after a silence that is longer than all the history before it
SCATTERED, FEW_PERIODS = 0.25, 12  # strays touch this share of the periods or, at the end, this many
SIMILAR, NEARBY, OFTEN = 0.6, 15, 4  # times a stretch's own length; how many others make it common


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


def unusual_quiet(series: Series, stop: int | None = None) -> list[Quiet]:
    """Those that do not recur, as weekends and holidays do.

    The series is known up to period `stop`. Without one, the last stretch may run on over stray events.
    """
    stretches = _all_quiet(series, stop)
    where = series.periods[[quiet.before for quiet in stretches]]
    length = np.array([quiet.length for quiet in stretches])

    def recurs(at: int) -> bool:
        reach = NEARBY * (length[at] + 1)
        nearby = slice(*np.searchsorted(where, [where[at] - reach, where[at] + reach + 1]))
        if np.count_nonzero(length[nearby] >= SIMILAR / 2 * length[at]) > OFTEN:
            return True
        others = (where[nearby] - where[at])[length[nearby] >= SIMILAR * length[at]]
        others = others[others != 0]
        unevenness = np.abs([others[:, None] + others, others[:, None] - 2 * others])  # of three in a row
        return bool((unevenness <= length[at] / 2).any())

    return [quiet for at, quiet in enumerate(stretches) if not recurs(at)]


def _all_quiet(series: Series, stop: int | None) -> list[Quiet]:
    periods, counts = series.periods.tolist(), [*series.counts.tolist(), 0]
    periods.append(periods[-1] + 1 if stop is None else stop)
    own_rates = series.counts / np.diff(series.periods, prepend=series.periods[0] - 1)
    rates, overall = _running_median(own_rates, series.memory).tolist(), float(np.median(own_rates))
    few = max(STRAY_SHARE * sum(counts), FEW_STRAYS)
    found, before = [], int(np.searchsorted(series.counts.cumsum(), LEAST_MISSING))
    while before < len(rates):
        allowed, after, best_slack, inside = FAINT * rates[before], before + 1, 0.0, 0
        for at in range(before + 1, len(periods)):
            length, touched = periods[at] - periods[before] - 1, at - before - 1
            if allowed * length - inside > best_slack and touched <= SCATTERED * (length + 1):
                after, best_slack = at, allowed * length - inside
            inside += counts[at]
            most = few * (FAR_STRAYS if length > periods[before] - periods[0] + FEW_PERIODS else 1)
            if inside > min(allowed * (length + 1), most) or touched > max(SCATTERED * length, FEW_PERIODS):
                break
        else:
            busy = np.count_nonzero(own_rates[before + 1 :] > min(rates[before], overall) / 3)
            if busy < 2 or inside < LEAST_MISSING:
                after = len(rates) if stop is None else after
            elif after == len(rates):  # it has resumed, or goes on at its old rate after a burst
                after = before + 1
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
