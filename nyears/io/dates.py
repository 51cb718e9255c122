"""Dates and times of day in the spellings that people use. Each distinct day is parsed once."""

import datetime as dt
import re
from contextlib import suppress
from email.utils import parsedate_tz

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.arrays import scalar, to_numpy
from nyears.common.errors import NYearsError
from nyears.graph.time import DAY
from nyears.io.account import shown

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_EPOCH = dt.datetime(1970, 1, 1)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"(?i)\d+[-/]\d+|\d+[-/.]\d+[-/.]\d+.*|\d{4}[- ]?[qw]\d+|q\d.\d{4}"
    rf"|(\w{{3,9}},? )?(\d\w*[-/. ]+)?{_MONTH}[-/., ]+\d.*"
)
_PARTS = (
    r"(?is)^(?P<day>.*?)(?:[T\s,_]+(?:at )?(?P<h>\d?\d):(?P<m>\d\d)(?::(?P<s>\d\d))?(?:[.,]\d+)?"
    r"\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?P<zone>[A-Z]{0,4}\s*(?:[-+]\d\d?(?::?\d\d)?)?)(?P<year>\s+\d{4})?)?$"
)
_THREE_NUMBERS = re.compile(r"(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d\d)\.?")
_YEAR_FIRST = re.compile(
    r"(?i)(?P<y>\d{4})(?:\.0+|[-/.年 ]+(?P<m>\d\d?)(?:[-/.月 ]+(?P<d>\d\d?))?[.月日]?|[- ]?Q(?P<q>[1-4]))?"
)
_YEAR_LAST = re.compile(r"(?i)(?:(?P<m>\d\d?)|Q(?P<q>[1-4]))[-/. ](?P<y>\d{4})")


def is_date(cell: str) -> bool:
    return len(cell) < 50 and bool(_DATE.fullmatch(cell))


def is_pattern(date_format: str | None) -> bool:
    if date_format and date_format.lower() not in ORDERS and "%" not in date_format:
        raise NYearsError(f"--date-format is dmy, mdy, ymd or a pattern like %d/%m/%Y, not {date_format!r}")
    return "%" in (date_format or "")


def parse_dates(values: pa.Array, date_format: str | None = None) -> tuple[np.ndarray, np.ndarray, str]:
    """Each text's seconds since 1970 on its own clock (NaN if it is no date), its zone's offset, and how."""
    if date_format and is_pattern(date_format):
        seconds, offsets = np.array([_by_pattern(text, date_format) for text in values.to_pylist()]).T
        return seconds, offsets, f"dates as {date_format}"
    day, *clock, half, zone, year = pc.extract_regex(values, _PARTS).flatten()
    hour, minute, second = (to_numpy(pc.utf8_lpad(part, 1, "0").cast(pa.int32())) for part in clock)
    am, pm = (to_numpy(pc.match_substring(half, letter, ignore_case=True)) for letter in "ap")
    hour = hour + 12 * (pm & (hour < 12)) - 12 * (am & (hour == 12))
    days = pc.binary_join_element_wise(day, year, scalar("")).dictionary_encode()
    zones = zone.dictionary_encode()
    midnights, order = _midnights(days.dictionary.to_pylist(), date_format and date_format.lower())
    offsets = np.array([*map(_offset, zones.dictionary.to_pylist())])[to_numpy(zones.indices)]
    seconds = midnights[to_numpy(days.indices)] + seconds_into_day(hour, minute, second)
    return seconds, offsets, f"dates, {ORDERS[order]}" if order else "dates"


def seconds_into_day(hour: np.ndarray, minute: np.ndarray, second: np.ndarray) -> np.ndarray:
    seconds = 3600 * hour + 60 * minute + second
    return np.where((seconds <= DAY) & (minute < 60) & (second <= 60), seconds, np.nan)


def _midnights(days: list[str], order: str | None) -> tuple[np.ndarray, str | None]:
    """Day and month are in the one order that reads every date that any order reads."""
    unclear = {at: found.groups() for at, day in enumerate(days) if (found := _THREE_NUMBERS.fullmatch(day))}
    seconds = np.array([np.nan if at in unclear else _clear_date(day) for at, day in enumerate(days)])
    if not unclear:
        return seconds, None
    readings = {name: np.array([_ordered(fields, name) for fields in unclear.values()]) for name in ORDERS}
    readable, examples = ~np.isnan([*readings.values()]).all(axis=0), [shown(days[at]) for at in unclear]
    fitting = [order] if order else [name for name in ORDERS if not np.isnan(readings[name][readable]).any()]
    if not fitting:
        first, second = (examples[(np.isnan(readings[name]) & readable).argmax()] for name in ("mdy", "dmy"))
        raise NYearsError(f"{first} and {second} put day and month in different orders; write them alike")
    order, now = fitting[0], _seconds(dt.datetime.now())
    for rival in fitting[1:]:
        # 31/03/19 could be year first, but only a history of this century that has happened is a rival.
        likely = rival != "ymd" or _midnight(2000) <= np.nanmin(readings[rival], initial=now) <= now
        if likely and (differ := readable & (readings[rival] != readings[order])).any():
            choice = f"{examples[differ.argmax()]} could be {ORDERS[order]} or {ORDERS[rival]}"
            raise NYearsError(f"{choice}; say which with --date-format {order} or --date-format {rival}")
    seconds[list(unclear)] = readings[order]
    return seconds, order


def _ordered(fields: tuple[str, ...], order: str) -> float:
    year, month, day = (int(fields[order.index(letter)]) for letter in "ymd")
    return np.nan if order == "ymd" and {*map(len, fields)} != {2} else _midnight(year, month, day)


def _midnight(year: int, month: int = 1, day: int = 1) -> float:
    """Two digits mean the latest such year up to next year."""
    latest = dt.date.today().year + 1
    with suppress(ValueError):
        return _seconds(dt.datetime(year if year >= 100 else latest - (latest - year) % 100, month, day))
    return np.nan


def _seconds(moment: dt.datetime) -> float:
    return (moment.replace(tzinfo=None) - _EPOCH).total_seconds() // 1


def _clear_date(text: str) -> float:
    """dateutil has the months' names. It reads no quarters, and misreads 2019.10."""
    if found := _YEAR_FIRST.fullmatch(text) or _YEAR_LAST.fullmatch(text):
        fields = {name: int(value) for name, value in found.groupdict().items() if value}
        month = fields.get("m", 3 * fields.get("q", 1) - 2)
        return _midnight(fields["y"], month, fields.get("d", 1)) if fields["y"] >= 100 else np.nan
    with suppress(ValueError):
        return _seconds(dt.datetime.fromisoformat(text))
    numbers = re.findall(r"\d+", text)
    if ":" not in text and len(text) < 40 and re.search(f"(?i){_MONTH}", text) and len(numbers) in (1, 2):
        from dateutil import parser

        with suppress(ValueError, OverflowError):
            # dateutil fills what the text lacks from the default, so year 1 shows that there was none.
            if (day := parser.parse(text, default=dt.datetime(1, 1, 1), ignoretz=True)).year > 1:
                return _midnight(day.year if str(day.year) in numbers else day.year % 100, day.month, day.day)
    return np.nan


def _offset(zone: str) -> int:
    """An offset, or a zone that e-mail knows by name. dateutil would put GMT+2 west of Greenwich."""
    if found := re.search(r"([-+])(\d\d?):?(\d\d)?$", zone):
        zone = f"{found[1]}{found[2]:0>2}{found[3] or '00'}"
    return (parsedate_tz(f"1 Jan 2000 00:00 {zone}") or [0])[-1] or 0


def _by_pattern(text: str, pattern: str) -> tuple[float, float]:
    with suppress(ValueError, re.error):
        moment = dt.datetime.strptime(text, pattern)
        return _seconds(moment), (moment.utcoffset() or dt.timedelta()).total_seconds()
    return np.nan, 0
