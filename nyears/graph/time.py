"""Times are whole seconds since 1970 (UTC). A cutoff is the first second that is *not* yet known."""

import datetime as dt
import re
from typing import Literal

import numpy as np

from nyears.common.errors import NYearsError

DAY = 86_400
YEAR = 365.25 * DAY
UNITS = {"h": DAY / 24, "d": DAY, "w": 7 * DAY, "mo": YEAR / 12, "y": YEAR}
_UNIT_WORDS = {"hour": "h", "day": "d", "week": "w", "month": "mo", "year": "y"}
YEARS = range(1400, 2100)

Resolution = Literal["year", "quarter", "month", "day", "second"]
# A number is a year if it could be one. Otherwise, and always for a plain adjacency dict, it counts days.
DateLike = str | dt.date | np.datetime64 | int | float

_NUMPY_UNIT = {"year": "Y", "quarter": "3M", "month": "M", "day": "D", "second": "s"}
PERIOD_LENGTH = {"year": YEAR, "quarter": YEAR / 4, "month": YEAR / 12, "day": DAY, "second": 1}


def parse_horizon(text: str) -> int:
    """Seconds in a length of time such as `90d`, `18mo` or `3y`. A year is 365.25 days."""
    short = re.sub(f"({'|'.join(_UNIT_WORDS)})s?$", lambda word: _UNIT_WORDS[word[1]], text.strip().lower())
    match = re.fullmatch(r"(\d+(?:\.\d*)?|\.\d+)\s*(h|d|w|mo|y)", short)
    if not match or not 1 <= float(match[1]) * UNITS[match[2]] <= 10_000 * YEAR:
        raise NYearsError(
            f"{text!r} is not a horizon; write a positive length such as 12h, 90d, 6w, 18mo or 3y"
        )
    return round(float(match[1]) * UNITS[match[2]])


def format_horizon(seconds: float) -> str:
    """The longest round horizon that is no longer than `seconds`, as `parse_horizon` reads it."""
    for unit, least in (("y", 1), ("mo", 3), ("d", 2)):
        count = seconds / UNITS[unit]
        if count >= least and (count % 1 <= 0.05 * count or unit == "d"):
            return f"{int(count)}{unit}"
    hours = seconds / UNITS["h"]
    return f"{int(hours)}h" if hours >= 1 else f"{int(hours * 1000) / 1000:g}h"


def cutoff_after(date: DateLike, *, counts_days: bool = False) -> int:
    """The cutoff that includes all of `date`: a whole year, quarter, month or day, or up to a time of day."""
    text = str(date).strip()
    if isinstance(date, int | float | np.integer | np.floating) and np.isfinite(date):
        if counts_days or date not in YEARS:
            return (int(np.floor(date)) + 1) * DAY
        text = str(int(date))
    try:
        if re.fullmatch(r"\d{4}(-\d\d)?", text):
            return int((np.datetime64(text) + 1).astype("datetime64[s]").astype(np.int64))
        if quarter := re.fullmatch(r"(\d{4})[- ]?[Qq]([1-4])", text):
            return cutoff_after(f"{quarter[1]}-{3 * int(quarter[2]):02}")
        moment = dt.datetime.fromisoformat(text)
    except ValueError:
        raise NYearsError(f"{date!r} is not a date; write it as 2021-12-31, 2021-12 or 2021") from None
    seconds = int(moment.replace(tzinfo=moment.tzinfo or dt.UTC).timestamp())
    # pandas and NumPy spell a plain date as its midnight.
    whole_day = moment.time() == dt.time() and not (isinstance(date, str) and ":" in date)
    return seconds + (DAY if whole_day else 1)


def format_date(seconds: int) -> str:
    return str(np.datetime64(int(seconds), "s").astype("datetime64[D]"))


def detect_resolution(times: np.ndarray) -> Resolution:
    """Years, quarters or months if the dates fall on one day of each; else days or seconds."""
    first_day = times.min() // DAY
    day_numbers = times // DAY
    has_time_of_day = bool((day_numbers * DAY != times).any())
    days = (np.flatnonzero(np.bincount(day_numbers - first_day)) + first_day).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    on_one_day = np.ptp((days - months).astype(int)) == 0 or (months != (days + 1).astype(months.dtype)).all()
    if on_one_day and (len(days) > 1 or (str(days[0]).endswith("-01-01") and not np.ptp(times))):
        step = np.gcd.reduce(np.diff(months.astype(int)), initial=0)
        return "year" if step % 12 == 0 else "quarter" if step % 3 == 0 else "month"
    return "second" if has_time_of_day else "day"


def period_start(times: np.ndarray | int, resolution: Resolution, ahead: int = 0) -> np.ndarray:
    """The start of the period that holds each time, or of the period `ahead` of it."""
    periods = np.asarray(times).astype("datetime64[s]").astype(f"datetime64[{_NUMPY_UNIT[resolution]}]")
    return (periods + ahead).astype("datetime64[s]").astype(np.int64)


def period_middle(times: np.ndarray, resolution: Resolution) -> np.ndarray:
    """Where an event that belongs to a whole period is taken to have happened."""
    if resolution == "second" or not len(times):
        return times
    day_numbers = times // DAY
    first_day = day_numbers.min()
    days = np.arange(first_day, day_numbers.max() + 1) * DAY
    middles = (period_start(days, resolution) + period_start(days, resolution, 1)) // 2
    day_numbers -= first_day
    return middles[day_numbers]


def nearest_boundary(time: float, resolution: Resolution) -> int:
    """The period boundary closest to `time`."""
    before, after = (int(period_start(int(time), resolution, ahead)) for ahead in (0, 1))
    return before if time - before < after - time else after
