"""One or more columns as seconds since 1970."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.arrays import is_text, scalar, to_numpy, whole
from nyears.common.errors import NYearsError
from nyears.graph.time import DAY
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


def compact_times(columns: list[pa.ChunkedArray], options: ReadOptions) -> list[pa.Array]:
    """Some rows' times, in chunks. Those that are plain numbers or ISO dates are read at once, by Arrow."""
    column = columns[0] if len(columns) == 1 else _joined(columns)
    if not is_text(column.type) or _patterned(options):
        return column.chunks
    sample = whole(column.slice(0, 100))  # a cast that fails is slow
    kind = next((kind for kind in _REGULAR if _cast(kind, sample) is not None), None)
    if kind is None or _like_months(sample):
        return column.chunks
    return [_cast(kind, chunk) or chunk for chunk in column.chunks]


def parse_times(chunks: list[pa.Array], options: ReadOptions) -> Times:
    """The chunks that are not yet dates are read together, since one cell can show what all of them mean."""
    if options.time_origin is not None and not options.time_unit:
        raise NYearsError("--time-origin needs --time-unit")
    others, unit, advice = np.empty(0), "dates", _DATE_ADVICE
    if undated := [chunk for chunk in chunks if not _is_dated(chunk)]:
        if len({chunk.type for chunk in undated}) > 1:
            undated = [chunk.cast(pa.large_string()) for chunk in undated]
        column = pa.chunked_array(undated)
        if (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)) and not _patterned(
            options
        ):
            others, unit, advice = *_from_numbers(parse_numbers(column), options), UNIT_ADVICE
        else:
            others, unit, advice = _from_text(column, options)
    seconds, bad, done = np.empty(sum(map(len, chunks)), np.int64), [np.empty(0, np.int64)], 0
    for chunk in filter(len, chunks):
        if _is_dated(chunk):
            part = _native_seconds(chunk)
        else:
            part, others = others[: len(chunk)], others[len(chunk) :]
        if not _EARLIEST <= part.min() <= part.max() < _LATEST:
            usable = (part >= _EARLIEST) & (part < _LATEST)
            bad.append(np.flatnonzero(~usable) + done)
            part = np.where(usable, part, 0)
        seconds[done : done + len(part)] = part
        done += len(part)
    return Times(seconds, np.concatenate(bad), unit, advice)


def _joined(columns: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Year, month and day, or a date and a time of day, as one column of text."""
    text, *others = (
        pc.replace_substring_regex(as_names(column), r"(\.0+| 00:00:00(\.0+)?)$", "") for column in columns
    )
    for other in others:
        clock = pc.match_substring(other, ":").true_count
        text = pc.binary_join_element_wise(text, other, scalar(" " if clock else "-"))
    return pa.chunked_array([text])


def _patterned(options: ReadOptions) -> bool:
    return options.date_format is not None and options.date_format.lower() not in ORDERS


def _is_dated(chunk: pa.Array) -> bool:
    return pa.types.is_date(chunk.type) or pa.types.is_timestamp(chunk.type)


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


def _native_seconds(chunk: pa.Array) -> np.ndarray:
    kind = pa.int32() if chunk.type == pa.date32() else pa.int64()
    ticks = to_numpy(chunk.cast(kind).fill_null(scalar(0).cast(kind)))
    if chunk.type == pa.date32():
        seconds = np.multiply(ticks, DAY, dtype=np.int64)
    else:
        seconds = ticks // _PER_SECOND[getattr(chunk.type, "unit", "ms")]
    return np.where(to_numpy(chunk.is_null()), np.nan, seconds) if chunk.null_count else seconds


def _from_numbers(numbers: np.ndarray, options: ReadOptions) -> tuple[np.ndarray, str]:
    if np.isnan(numbers).all():
        return numbers, "numbers"
    if options.time_unit:
        return counted_times(numbers, options.time_unit, options.time_origin)
    return evident_times(numbers)


def _from_text(column: pa.ChunkedArray, options: ReadOptions) -> tuple[np.ndarray, str, str]:
    if pa.types.is_nested(column.type):
        raise NYearsError("the time column holds lists; give each event a row of its own")
    coded = coded_names(column)
    values, codes = coded.dictionary, to_numpy(coded.indices)
    numbers = parse_numbers(values)
    is_number = ~np.isnan(numbers)
    mostly_numbers = 2 * np.count_nonzero(is_number[codes]) > len(codes)
    if not _patterned(options) and mostly_numbers and (options.time_unit or not _like_months(values)):
        seconds, unit = _from_numbers(numbers[codes], options)
        if unit != "years":
            return seconds, unit, UNIT_ADVICE
        dates = parse_dates(values, options.date_format)[0]  # some rows may give the day as well
        return np.where(is_number[codes], seconds, dates[codes]), unit, _DATE_ADVICE
    seconds, unit = parse_dates(values, options.date_format)
    return seconds[codes], unit, _DATE_ADVICE
