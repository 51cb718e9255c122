"""Dates and times of day in the spellings that people use. Each distinct one is parsed once."""

import datetime as dt
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.arrays import scalar, to_numpy
from nyears.common.errors import NYearsError
from nyears.graph.time import DAY
from nyears.io.account import shown
from nyears.io.names import coded_names

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_ZONE = r"(?:\s*(?:[A-Z]{1,4}\b))?(?:\s*[-+]\d\d?(?::?\d\d)?)?"
_PARTS = (
    r"(?i)^(?P<before>.*?)(?:[T\s,_]+(?:at )?(?P<clock>\d?\d:\d\d(?::\d\d)?)(?:[.,]\d+)?"
    rf"(?P<zone>(?:\s*[ap]\.?m\b\.?)?{_ZONE})(?P<after>\s+\d{{4}})?)?$"
)
_CLOCK = re.compile(r"(\d+):(\d+)(?::(\d+))?\s*(?:([AP])\.?M\.?)?\s*([A-Z]*)\s*(?:([-+])(\d\d?):?(\d\d)?)?")
# Hours from UTC. CST and IST each name several zones, so they are left unread.
_ZONES = dict.fromkeys(("", "Z", "UT", "UTC", "GMT"), 0) | {
    "CET": 1, "CEST": 2, "JST": 9,
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
_THREE_NUMBERS = re.compile(r"(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d\d)\.?")
_YEAR_FIRST = re.compile(r"(?P<y>\d{4})(?:\.0+|[-/.年 ]+(?P<m>\d\d?)(?:[-/.月 ]+(?P<d>\d\d?)[日.]?)?月?)?")
_MONTH_YEAR = re.compile(r"(?P<m>\d\d?)[-/. ](?P<y>\d{4})")
_QUARTER = re.compile(r"(?i)(\d{4})[- ]?Q([1-4])|Q([1-4])[- /](\d{4})")


def parse_dates(values: pa.Array, date_format: str | None) -> tuple[np.ndarray, str]:
    """Seconds since 1970 for each text, NaN where it is no date, and how they were read."""
    if date_format and date_format.lower() not in ORDERS:
        if "%" not in date_format:
            raise NYearsError(
                f"--date-format is dmy, mdy, ymd or a pattern such as %d/%m/%Y, not {date_format!r}"
            )
        return np.array(
            [_by_pattern(text, date_format) for text in values.to_pylist()]
        ), f"dates as {date_format}"
    parts = pc.extract_regex(pc.replace_substring(values, "\n", " "), _PARTS)
    before, clock, zone, after = parts.flatten()
    days = coded_names(pc.binary_join_element_wise(before, after, scalar("")))
    clocks = coded_names(pc.binary_join_element_wise(clock, zone, scalar("")))
    midnights, order = _midnights(days.dictionary.to_pylist(), date_format and date_format.lower())
    offsets = np.array([_seconds_into_day(text) for text in clocks.dictionary.to_pylist()])
    seconds = midnights[to_numpy(days.indices)] + offsets[to_numpy(clocks.indices)]
    return seconds, f"dates, {ORDERS[order]}" if order else "dates"


def _midnights(days: list[str], order: str | None) -> tuple[np.ndarray, str | None]:
    unclear = {at: found.groups() for at, day in enumerate(days) if (found := _THREE_NUMBERS.fullmatch(day))}
    seconds = np.array([np.nan if at in unclear else _clear_date(day) for at, day in enumerate(days)])
    if not unclear:
        return seconds, None
    readings = {name: np.array([_ordered(fields, name) for fields in unclear.values()]) for name in ORDERS}
    order = order or _only_order(readings, [days[at] for at in unclear])
    seconds[list(unclear)] = readings[order]
    return seconds, order


def _only_order(readings: dict[str, np.ndarray], days: list[str]) -> str:
    """The one order that reads every date that any order reads."""
    readable = ~np.isnan(list(readings.values())).all(axis=0)
    # 31/03/19 could be 2031, but only a history that has happened is a rival.
    now = (dt.datetime.now(dt.UTC) - _EPOCH).total_seconds()
    fitting = [name for name, seconds in readings.items() if not np.isnan(seconds[readable]).any()]
    fitting = [
        name
        for name in fitting
        if name != "ymd" or len(fitting) == 1 or 946684800 <= np.nanmin(readings[name], initial=now) <= now
    ]
    if not fitting:
        examples = (days[int((np.isnan(readings[name]) & readable).argmax())] for name in ("mdy", "dmy"))
        raise NYearsError(
            f"{' and '.join(map(shown, examples))} put day and month in different orders; write them alike"
        )
    for rival in fitting[1:]:
        if (differ := readable & (readings[rival] != readings[fitting[0]])).any():
            raise NYearsError(
                f"{shown(days[int(differ.argmax())])} could be {ORDERS[fitting[0]]} or {ORDERS[rival]}; "
                f"say which with --date-format {fitting[0]} or --date-format {rival}"
            )
    return fitting[0]


def _ordered(fields: tuple[str, ...], order: str) -> float:
    if order == "ymd" and any(len(field) != 2 for field in fields):
        return np.nan
    year, month, day = (fields[order.index(letter)] for letter in "ymd")
    return _midnight(_full_year(int(year)), int(month), int(day))


def _full_year(year: int) -> int:
    """Two digits mean the latest such year up to next year."""
    latest = dt.date.today().year + 1
    return year if year >= 100 else latest - (latest - year) % 100


def _midnight(year: int, month: int, day: int) -> float:
    try:
        return (dt.datetime(year, month, day, tzinfo=dt.UTC) - _EPOCH).total_seconds()
    except ValueError:
        return np.nan


def _clear_date(text: str) -> float:
    if found := _YEAR_FIRST.fullmatch(text) or _MONTH_YEAR.fullmatch(text):
        fields = found.groupdict()
        return _midnight(int(fields["y"]), int(fields["m"] or 1), int(fields.get("d") or 1))
    if found := _QUARTER.fullmatch(text):
        return _midnight(int(found[1] or found[4]), 3 * int(found[2] or found[3]) - 2, 1)
    with suppress(ValueError):
        moment = dt.datetime.fromisoformat(text)
        return (moment.replace(tzinfo=moment.tzinfo or dt.UTC) - _EPOCH).total_seconds() // 1
    numbers = re.findall(r"\d+", text)
    if ":" in text or len(text) > 40 or not re.search("[A-Za-z]{3}", text) or not 1 <= len(numbers) <= 2:
        return np.nan
    from dateutil import parser

    with suppress(ValueError, OverflowError):
        # dateutil fills what the text lacks from the default, so year 1 shows that there was none.
        moment = parser.parse(text, default=dt.datetime(1, 1, 1), ignoretz=True)
        year = moment.year if str(moment.year) in numbers else _full_year(moment.year % 100)
        if moment.year > 1:
            return _midnight(year, moment.month, moment.day)
    return np.nan


def _seconds_into_day(text: str) -> float:
    found = _CLOCK.fullmatch(text.upper())
    if not found or found[5] not in _ZONES:
        return np.nan if text else 0
    hour, minute, second, zone_hours, zone_minutes = (int(found[group] or 0) for group in (1, 2, 3, 7, 8))
    if found[4] and hour <= 12:
        hour = hour % 12 + 12 * (found[4] == "P")
    seconds = 3600 * hour + 60 * minute + second
    if seconds > DAY or minute > 59 or second > 60:
        return np.nan
    return (
        seconds
        - 3600 * _ZONES[found[5]]
        - (-1 if found[6] == "-" else 1) * 60 * (60 * zone_hours + zone_minutes)
    )


def _by_pattern(text: str, pattern: str) -> float:
    try:
        moment = dt.datetime.strptime(text, pattern)
    except (ValueError, re.error):
        return np.nan
    return (moment.replace(tzinfo=moment.tzinfo or dt.UTC) - _EPOCH).total_seconds() // 1
