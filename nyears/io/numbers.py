"""Numbers in cells, and numbers as times."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.arrays import fill, is_text, texts, to_numpy
from nyears.common.errors import NYearsError
from nyears.graph.names import Text
from nyears.graph.time import DAY, UNITS
from nyears.io.account import shown
from nyears.io.dates import parse_dates
from nyears.io.names import as_names

_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, **UNITS}
_SPELLED = dict(
    zip(
        [
            "nanoseconds",
            "microseconds",
            "milliseconds",
            "seconds",
            "minutes",
            "hours",
            "days",
            "weeks",
            "months",
            "years",
        ],
        _SECONDS,
        strict=True,
    )
)
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_THOUSANDS = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"
_DECIMAL_COMMA = r"^[-+]?\d+,\d+$"
_SLICE = 1 << 16  # keeps the temporary arrays in the cache
UNIT_ADVICE = (
    "say what the numbers count with --time-unit (s, ms, d, y, ...) and from when with --time-origin"
)


def parse_numbers(column: Text) -> np.ndarray:
    """Floats, NaN where a cell holds no number. `1,234` is read only where other cells show what it means."""
    if not (is_text(column.type) or pa.types.is_dictionary(column.type) or pa.types.is_null(column.type)):
        try:
            parts = getattr(column, "chunks", [column])
            return fill(np.float64, len(column), (part.cast(pa.float64(), safe=False) for part in parts))
        except pa.ArrowException:
            return np.full(len(column), np.nan)
    text = as_names(column)
    if pc.match_substring(text, ",").true_count:
        grouped, decimal = (
            pc.match_substring_regex(text, pattern) for pattern in (_THOUSANDS, _DECIMAL_COMMA)
        )
        if pc.and_not(decimal, grouped).true_count:
            text = pc.if_else(decimal, pc.replace_substring(text, ",", "."), text)
        elif pc.and_not(grouped, decimal).true_count:
            text = pc.if_else(grouped, pc.replace_substring(text, ",", ""), text)
    numeric = pc.match_substring_regex(text, _NUMBER)
    numbers = np.full(len(text), np.nan)
    numbers[to_numpy(numeric)] = to_numpy(text.filter(numeric).cast(pa.float64()))
    return numbers


def counted_times(numbers: np.ndarray, unit: str, origin: str | None) -> tuple[np.ndarray, str]:
    """Seconds since 1970 for numbers that count `unit` from `origin`."""
    word = unit.strip().lower()
    unit = _SPELLED.get(word) or _SPELLED.get(f"{word}s", word)
    if unit not in _SECONDS:
        raise NYearsError(f"--time-unit is one of {', '.join(_SECONDS)}, not {word!r}")
    if unit == "y" and origin is None and np.nanmedian(numbers) >= 1000:
        return _after_months(0, 12 * (numbers - 1970)), "years"
    origin = str(origin or "1970-01-01")
    start = parse_dates(as_names(texts([origin])), None)[0][0] if origin != "1970-01-01" else 0.0
    if np.isnan(start):
        raise NYearsError(f"--time-origin must be a date such as 1990-01-01, not {shown(origin)}")
    described = f"{next(name for name, short in _SPELLED.items() if short == unit)} since {origin}"
    if unit in ("mo", "y"):
        return _after_months(int(start), numbers * (12 if unit == "y" else 1)), described
    if _SECONDS[unit] < 1:
        return start + np.floor(numbers / round(1 / _SECONDS[unit])), described
    # A spreadsheet's 0.375 of a day may fall just short of 09:00.
    return start + (np.floor(numbers) if unit == "s" else np.round(numbers * _SECONDS[unit])), described


def evident_times(numbers: np.ndarray) -> tuple[np.ndarray, str]:
    """Seconds since 1970 for numbers that can mean only one thing. A few strays become NaN."""
    sample = numbers[:: max(1, len(numbers) // 1000)]
    sample = sample[~np.isnan(sample)]
    for name, convert in _READINGS.items():
        if 2 * np.count_nonzero(~np.isnan(convert(sample))) > len(sample):
            seconds = np.empty(len(numbers))
            for start in range(0, len(numbers), _SLICE):
                seconds[start : start + _SLICE] = convert(numbers[start : start + _SLICE])
            # Many different misfits are no typos: the numbers are a count that passes through this range.
            misfits = numbers[np.isnan(seconds) & ~np.isnan(numbers)]
            if len(np.unique(misfits)) <= max(2, len(numbers) // 1000):
                return seconds, name
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    hint = (
        " (a spreadsheet's dates are --time-unit d --time-origin 1899-12-30)"
        if 2e4 < low <= high < 6e4
        else ""
    )
    raise NYearsError(f"the times are numbers from {low:.15g} to {high:.15g}; {UNIT_ADVICE}{hint}")


def _after_months(start: int, months: np.ndarray) -> np.ndarray:
    """Calendar months, so that whole numbers fall on one day of the month."""
    usable = np.abs(months) < 120_000
    first = np.datetime64(start, "s").astype("datetime64[M]")
    steps = np.floor(np.where(usable, months, 0)).astype(np.int64)
    before, after = ((first + steps + ahead).astype("datetime64[s]").astype(np.int64) for ahead in (0, 1))
    into_month = start - first.astype("datetime64[s]").astype(np.int64)
    seconds = np.minimum(before + into_month, after - DAY + start % DAY) + (after - before) * (months - steps)
    return np.where(usable, np.floor(seconds), np.nan)


def _digits(fields: int) -> Callable[[np.ndarray], np.ndarray]:
    """Reads a year followed by `fields` two-digit fields: month, day, hour, minute, second."""

    def convert(numbers: np.ndarray) -> np.ndarray:
        scale = 100**fields
        valid = (
            (numbers >= (1800 if fields else 1400) * scale)
            & (numbers < 2100 * scale)
            & (numbers == np.floor(numbers))
        )
        digits = np.where(valid, numbers, 0).astype(np.int64)
        given: list[Any] = [digits // 100 ** (fields - 1 - field) % 100 for field in range(fields)]
        month, day, hour, minute, second = given + [1, 1, 0, 0, 0][fields:]
        starts = (np.datetime64("0000-01") + np.arange(2110 * 12)).astype("datetime64[s]").astype(np.int64)
        months = digits // scale * 12 + np.maximum(month, 1) - 1
        seconds = starts[months] + (day - 1) * DAY + 3600 * hour + 60 * minute + second
        valid &= (month >= 1) & (month <= 12) & (day >= 1) & (hour < 24) & (minute < 60) & (second < 61)
        return np.where(valid & (seconds < starts[months + 1]), seconds, np.nan)

    return convert


def _unix(per_second: int) -> Callable[[np.ndarray], np.ndarray]:
    """From 1973 to 2099: smaller numbers could count from anywhere."""

    def convert(numbers: np.ndarray) -> np.ndarray:
        seconds = np.floor(numbers / per_second)
        seconds[(seconds < 1e8) | (seconds > 4.1e9)] = np.nan
        return seconds

    return convert


_READINGS = {
    "years": _digits(0),
    "YYYYMM": _digits(1),
    "YYYYMMDD": _digits(2),
    "YYYYMMDDhh": _digits(3),
    "YYYYMMDDhhmm": _digits(4),
    "YYYYMMDDhhmmss": _digits(5),
    "Unix seconds": _unix(1),
    "Unix milliseconds": _unix(1000),
}
