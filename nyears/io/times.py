"""One or more columns as seconds since 1970."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.errors import NYearsError
from nyears.common.threads import ordered_map
from nyears.graph.time import DAY
from nyears.io.arrays import fill, from_numpy, is_text, scalar, to_numpy, whole
from nyears.io.dates import ORDERS, parse_dates
from nyears.io.names import as_names, coded_names
from nyears.io.numbers import UNIT_ADVICE, counted_times, evident_times, parse_numbers
from nyears.io.options import ReadOptions

# Years 101 to 8999. Databases write 0001-01-01 and 9999-12-31 for "unknown".
_EARLIEST, _LATEST = (np.datetime64(year, "s").astype(np.int64) for year in ("0101", "9000"))
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_REGULAR = (pa.int64(), pa.float64(), pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC"))
_DATE_ADVICE = "write it as 2021-12-31 or give its pattern with --date-format"


class Times(NamedTuple):
    seconds: np.ndarray
    bad: np.ndarray  # positions of the times that cannot be read
    unit: str
    advice: str


def joined_time(columns: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Year, month and day, or a date and a time of day, as one column of text."""
    if len(columns) == 1:
        return columns[0]
    text, *others = (
        pc.replace_substring_regex(as_names(column), r"(\.0+| 00:00:00(\.0+)?)$", "") for column in columns
    )
    for other in others:
        clock = pc.match_substring(other, ":").true_count
        text = pc.binary_join_element_wise(text, other, scalar(" " if clock else "-"))
    return pa.chunked_array([text])


def parse_times(column: pa.ChunkedArray, options: ReadOptions) -> Times:
    if options.time_origin is not None and not options.time_unit:
        raise NYearsError("--time-origin needs --time-unit")
    patterned = options.date_format is not None and options.date_format.lower() not in ORDERS
    if is_text(column.type) and not patterned:
        column = _cast_if_regular(column, options.date_format)
    if pa.types.is_date(column.type) or pa.types.is_timestamp(column.type):
        seconds, unit, advice = _native_seconds(column), "dates", _DATE_ADVICE
    elif (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)) and not patterned:
        seconds, unit, advice = *_from_numbers(parse_numbers(column), options), UNIT_ADVICE
    else:
        seconds, unit, advice = _from_text(column, options, patterned)
    bad = np.empty(0, np.int64)
    if len(seconds) and not _EARLIEST <= seconds.min() <= seconds.max() < _LATEST:
        bad = np.flatnonzero(~((seconds >= _EARLIEST) & (seconds < _LATEST)))
        seconds = seconds.copy()
        seconds[bad] = 0
    return Times(seconds.astype(np.int64, copy=False), bad, unit, advice)


def _cast_if_regular(column: pa.ChunkedArray, date_format: str | None) -> pa.ChunkedArray:
    """Arrow reads plain numbers and ISO dates at full speed. It fails slowly, so a sample goes first."""
    sample = whole(column.slice(0, 100))
    kind = next((kind for kind in _REGULAR if _cast(kind, sample) is not None), None)
    if kind is None or _like_months(sample):
        return column
    chunks = list(ordered_map(partial(_cast, kind), column.chunks))
    odd = [at for at, chunk in enumerate(chunks) if chunk is None]
    if odd and not pa.types.is_timestamp(kind):
        return column
    if odd:  # times of day hardly repeat, so one odd cell must not send them all the slow way
        coded = coded_names(pa.chunked_array([column.chunk(at) for at in odd]))
        seconds = parse_dates(coded.dictionary, date_format)[0][to_numpy(coded.indices)]
        ticks = from_numpy(np.nan_to_num(seconds).astype(np.int64) * 10**6, ~np.isnan(seconds)).cast(kind)
        for at in odd:
            chunks[at], ticks = ticks[: len(column.chunk(at))], ticks[len(column.chunk(at)) :]
    return pa.chunked_array(chunks, kind)


def _cast(kind: pa.DataType, text: pa.Array) -> pa.Array | None:
    try:
        return text.cast(kind)
    except pa.ArrowInvalid:
        return None


def _like_months(text: pa.Array) -> bool:
    """2019.03 and 03.2019 are months, not fractions."""
    return pc.all(
        pc.match_substring_regex(text, r"^(\d{4}\.(0[1-9]|1[0-2])|(0?[1-9]|1[0-2])\.(19|20)\d\d)$")
    ).as_py()


def _native_seconds(column: pa.ChunkedArray) -> np.ndarray:
    in_days = column.type == pa.date32()
    ticks = column.cast(pa.int32() if in_days else pa.int64())
    if column.null_count:
        ticks = ticks.fill_null(scalar(0).cast(ticks.type))
    seconds = fill(np.int64, len(ticks), ticks.chunks)
    if in_days:
        seconds *= DAY
    else:
        seconds //= _PER_SECOND[getattr(column.type, "unit", "ms")]
    return np.where(to_numpy(column.is_null()), np.nan, seconds) if column.null_count else seconds


def _from_numbers(numbers: np.ndarray, options: ReadOptions) -> tuple[np.ndarray, str]:
    if np.isnan(numbers).all():
        return numbers, "numbers"
    if options.time_unit:
        return counted_times(numbers, options.time_unit, options.time_origin)
    return evident_times(numbers)


def _from_text(column: pa.ChunkedArray, options: ReadOptions, patterned: bool) -> tuple[np.ndarray, str, str]:
    if pa.types.is_nested(column.type):
        raise NYearsError("the time column holds lists; give each event a row of its own")
    coded = coded_names(column)
    values, codes = coded.dictionary, to_numpy(coded.indices)
    numbers = parse_numbers(values)
    is_number = ~np.isnan(numbers)
    mostly_numbers = 2 * np.count_nonzero(is_number[codes]) > len(codes)
    if not patterned and mostly_numbers and (options.time_unit or not _like_months(values)):
        seconds, unit = _from_numbers(numbers[codes], options)
        if unit != "years":
            return seconds, unit, UNIT_ADVICE
        dates = parse_dates(values, options.date_format)[0]  # some rows may give the day as well
        return np.where(is_number[codes], seconds, dates[codes]), unit, _DATE_ADVICE
    seconds, unit = parse_dates(values, options.date_format)
    return seconds[codes], unit, _DATE_ADVICE
