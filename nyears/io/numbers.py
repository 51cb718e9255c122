"""Numbers as times."""

from functools import partial

import numpy as np

from nyears.common.arrays import texts
from nyears.common.errors import NYearsError
from nyears.graph.time import DAY, UNITS
from nyears.io.account import shown
from nyears.io.dates import parse_dates, seconds_into_day
from nyears.io.names import as_names

UNIT_ADVICE = (
    "say what the numbers count with --time-unit (s, ms, d, y, ...) and from when with --time-origin"
)
_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, **UNITS}
_WORDS = "nanoseconds microseconds milliseconds seconds minutes hours days weeks months years"
_SPELLED = dict(zip(_SECONDS, _WORDS.split(), strict=True))
_SLICE = 1 << 16  # keeps the temporary arrays in the cache


def counted_times(numbers: np.ndarray, unit: str, origin: str | None) -> tuple[np.ndarray, str]:
    """Seconds since 1970 for numbers that count `unit` from `origin`."""
    word = unit.strip().lower()
    unit = next((short for short, long in _SPELLED.items() if word in (long, long[:-1])), word)
    if unit not in _SECONDS:
        raise NYearsError(f"--time-unit is one of {', '.join(_SECONDS)}, not {word!r}")
    if unit == "y" and origin is None and np.nanmedian(numbers) >= 1000:
        return _after_months(0, 12 * (numbers - 1970)), "years"
    origin = str(origin or "1970-01-01")
    if np.isnan(start := parse_dates(as_names(texts([origin])))[0][0]):
        raise NYearsError(f"--time-origin must be a date such as 1990-01-01, not {shown(origin)}")
    if unit in ("mo", "y"):
        seconds = _after_months(int(start), numbers * (12 if unit == "y" else 1))
    elif _SECONDS[unit] <= 1:
        seconds = start + np.floor(numbers / round(1 / _SECONDS[unit]))
    else:
        seconds = start + np.round(numbers * _SECONDS[unit])  # a spreadsheet's 0.375 may fall short of 09:00
    return seconds, f"{_SPELLED[unit]} since {origin}"


def evident_reading(numbers: np.ndarray) -> str | None:
    """The one kind of time that most of these numbers could be."""
    sample = numbers[:: max(1, len(numbers) // 1000)]
    sample = sample[~np.isnan(sample)]
    fitting = (name for name, read in _READINGS.items() if 2 * np.isnan(read(sample)).sum() < len(sample))
    return next(fitting, None)


def evident_times(numbers: np.ndarray) -> tuple[np.ndarray, str]:
    """Seconds since 1970 for numbers that can mean only one thing. A few strays become NaN."""
    if name := evident_reading(numbers):
        seconds = np.empty(len(numbers))
        for start in range(0, len(numbers), _SLICE):
            seconds[start : start + _SLICE] = _READINGS[name](numbers[start : start + _SLICE])
        # Many different misfits are no typos: the numbers are a count that passes through this range.
        if len(np.unique(numbers[np.isnan(seconds) & ~np.isnan(numbers)])) <= max(2, len(numbers) // 1000):
            return seconds, name
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    hint = " (a spreadsheet's dates: --time-unit d --time-origin 1899-12-30)" if 2e4 < low < 6e4 else ""
    raise NYearsError(f"the times are numbers from {low:.15g} to {high:.15g}; {UNIT_ADVICE}{hint}")


def _after_months(start: int, months: np.ndarray) -> np.ndarray:
    """Calendar months, so that whole numbers fall on one day of the month."""
    usable = np.abs(months) < 120_000
    first = np.datetime64(start, "s").astype("datetime64[M]")
    steps = np.floor(np.where(usable, months, 0)).astype(np.int64)
    before, after = _starts(first + steps), _starts(first + steps + 1)
    same_day = np.minimum(before + start - _starts(first), after - DAY + start % DAY)
    return np.where(usable, np.floor(same_day + (after - before) * (months - steps)), np.nan)


def _starts(months: np.ndarray) -> np.ndarray:
    return months.astype("datetime64[s]").astype(np.int64)


def _digits(fields: int, numbers: np.ndarray) -> np.ndarray:
    """A year followed by `fields` two-digit fields: month, day, hour, minute, second."""
    scale, earliest = 100**fields, 1800 if fields else 1400
    valid = (numbers >= earliest * scale) & (numbers < 2100 * scale) & (numbers == np.floor(numbers))
    digits = np.where(valid, numbers, 0).astype(np.int64)
    given = [digits // 100**place % 100 for place in range(fields - 1, -1, -1)]
    month, day, *clock = *given, *np.array([1, 1, 0, 0, 0])[fields:]
    starts, months = _starts(np.datetime64("0000-01") + np.arange(2110 * 12)), digits // scale * 12 + month
    seconds = starts[months - 1] + (day - 1) * DAY + seconds_into_day(*clock)
    valid &= (month >= 1) & (month <= 12) & (day >= 1) & (seconds < starts[months])
    return np.where(valid, seconds, np.nan)


def _unix(per_second: int, numbers: np.ndarray) -> np.ndarray:
    """From 1973 to 2099: smaller numbers could count from anywhere."""
    seconds = np.floor(numbers / per_second)
    return np.where((seconds < 1e8) | (seconds > 4.1e9), np.nan, seconds)


_READINGS = {
    "years": partial(_digits, 0),
    **{"YYYYMMDDhhmmss"[: 4 + 2 * fields]: partial(_digits, fields) for fields in range(1, 6)},
    "Unix seconds": partial(_unix, 1),
    "Unix milliseconds": partial(_unix, 1000),
}
