"""One or more columns as seconds since 1970."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.arrays import is_text, scalar, to_numpy
from nyears.common.errors import NYearsError
from nyears.graph.time import DAY
from nyears.io.dates import is_pattern, parse_dates
from nyears.io.names import as_names, coded_names
from nyears.io.numbers import UNIT_ADVICE, counted_times, evident_times
from nyears.io.options import ReadOptions
from nyears.io.values import Values, cells_at, is_numeric, one_column, parse_numbers

# Years 101 to 8999. Databases write 0001-01-01 and 9999-12-31 for "unknown".
_EARLIEST, _LATEST = (np.datetime64(year, "s").astype(np.int64) for year in ("0101", "9000"))
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_REGULAR = (pa.int64(), pa.float64(), pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC"))
_MONTHS = r"^(\d{4}\.(0[1-9]|1[0-2])|(0?[1-9]|1[0-2])\.(19|20)\d\d)$"  # 2019.03 is no fraction
_DATE_ADVICE = "write it as 2021-12-31 or give its pattern with --date-format"


class _Dated(NamedTuple):
    seconds: np.ndarray  # on the clock that the file used
    offsets: Any = 0  # of that clock from UTC


def compact_times(columns: list[pa.ChunkedArray], options: ReadOptions) -> list[_Dated | pa.Array]:
    """Some rows' times, in chunks. Those that are plain numbers or ISO dates are read at once, by Arrow."""
    column = columns[0] if len(columns) == 1 else _joined(columns)
    kind = column.type
    if is_text(kind) and not is_pattern(options.date_format) and not _are_months(column[:100]):
        sample = column[:100]  # a cast that fails is slow
        kind = next((each for each in _REGULAR if _cast(sample, each)), kind)
    return [_read_by_arrow(chunk, kind) or chunk for chunk in column.chunks if len(chunk)]


def parse_times(parts: list[Any], options: ReadOptions) -> Values:
    """The chunks that are not yet dates are read together, since one cell can show what all of them mean."""
    if options.time_origin is not None and not options.time_unit:
        raise NYearsError("--time-origin needs --time-unit")
    waiting = [at for at, part in enumerate(parts) if not isinstance(part, _Dated)]
    bad, cells, unit, advice = np.empty(0, np.int64), np.empty(0, object), "dates", _DATE_ADVICE
    if waiting:
        column, start = one_column([parts[at] for at in waiting]), 0
        (seconds, offsets), unit, advice = _interpret(column, options)
        bad = np.flatnonzero(~((seconds >= _EARLIEST) & (seconds < _LATEST)))
        seconds[bad], cells = 0, cells_at(column, bad)
        for at in waiting:
            rows = slice(start, start := start + len(parts[at]))
            parts[at] = _Dated(seconds[rows], offsets[rows] if np.ndim(offsets) else 0)
        read_here = np.isin(range(len(parts)), waiting).repeat([len(part.seconds) for part in parts])
        bad = np.flatnonzero(read_here)[bad] if len(bad) else bad
    # An event belongs to the day that the file gives it, so zones are taken off only if that moves none.
    if not any(np.any(offsets) and _changes_day(seconds % DAY, offsets) for seconds, offsets in parts):
        parts = [_Dated(part.seconds - part.offsets) if np.any(part.offsets) else part for part in parts]
    seconds = np.concatenate([part.seconds for part in parts], dtype=np.int64, casting="unsafe")
    return Values(seconds, bad, cells, advice, unit)


def _changes_day(clock: np.ndarray, offsets: np.ndarray) -> bool:
    """Or turns a plain date, written as its midnight, into a time of day."""
    return bool(((clock < offsets) | (clock - offsets >= DAY) | ((clock == 0) & (offsets != 0))).any())


def _joined(columns: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Year, month and day, or a date and a time of day, as one column of text."""
    parts = [pc.replace_substring_regex(as_names(each), r"(\.0+| 00:00:00(\.0+)?)$", "") for each in columns]
    joined = pc.binary_join_element_wise(*parts, scalar("-"))
    return pa.chunked_array([pc.replace_substring_regex(joined, r"-(\d+:)", r" \1", max_replacements=1)])


def _cast(column: Any, kind: pa.DataType) -> Any:
    with suppress(pa.ArrowException):
        return column.cast(kind)


def _are_months(text: Any) -> bool:
    return pc.all(pc.match_substring_regex(as_names(text), _MONTHS)).as_py()


def _read_by_arrow(chunk: pa.Array, kind: pa.DataType) -> _Dated | pa.Array | None:
    """Numbers, or dates if every one of them is good."""
    read = _cast(chunk, kind)
    if read is None or not (pa.types.is_date(kind) or pa.types.is_timestamp(kind)):
        return read
    local = read
    if is_text(chunk.type) and getattr(kind, "tz", None) and pc.ends_with(chunk, "Z").false_count:
        local = _cast(pc.utf8_slice_codeunits(chunk, 0, 19), pa.timestamp("s"))
    elif getattr(kind, "tz", None) not in (None, "UTC"):
        local = pc.local_timestamp(read)
    if local is None or read.null_count:
        return None
    seconds = _seconds(local)
    good = _EARLIEST <= seconds.min() <= seconds.max() < _LATEST
    return _Dated(seconds, 0 if local is read else seconds - _seconds(read)) if good else None


def _seconds(moments: pa.Array) -> np.ndarray:
    if moments.type == pa.date32():
        return np.multiply(to_numpy(moments.view(pa.int32())), DAY, dtype=np.int64)
    return to_numpy(moments.view(pa.int64())) // _PER_SECOND[getattr(moments.type, "unit", "ms")]


def _interpret(column: pa.ChunkedArray, options: ReadOptions) -> tuple[_Dated, str, str]:
    def from_numbers(numbers: np.ndarray) -> tuple[np.ndarray, str]:
        if np.isnan(numbers).all():
            return numbers, "numbers"
        unit = options.time_unit
        return counted_times(numbers, unit, options.time_origin) if unit else evident_times(numbers)

    if is_numeric(column) and not is_pattern(options.date_format):
        seconds, unit = from_numbers(parse_numbers(column))
        return _Dated(seconds), unit, UNIT_ADVICE
    coded = coded_names(column)
    values, codes = coded.dictionary, to_numpy(coded.indices)
    if pc.starts_with(values, "<[").true_count:
        raise NYearsError("the times are in Gephi's form, <[2015, 2017]>; give each event a row and one time")
    numbers = parse_numbers(values)[codes]
    numeric = 2 * np.isnan(numbers).sum() < len(codes) and not is_pattern(options.date_format)
    if numeric := numeric and (options.time_unit or not _are_months(values)):
        counted, unit = from_numbers(numbers)
        if unit != "years":  # among years, some rows may give the day as well
            return _Dated(counted), unit, UNIT_ADVICE
    seconds, offsets, how = parse_dates(values, options.date_format)
    seconds = np.where(np.isnan(numbers), seconds[codes], counted) if numeric else seconds[codes]
    return _Dated(seconds, offsets[codes]), "years" if numeric else how, _DATE_ADVICE
