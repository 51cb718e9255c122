"""Numbers in cells, and the cells that hold none."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.arrays import Text, fill, from_numpy, scalar, to_numpy, whole
from nyears.io.csv_text import as_text
from nyears.io.names import as_names

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_THOUSANDS, _DECIMAL_COMMA = (
    r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$",
    r"^[-+]?(\d+|[1-9]\d{0,2}([. ]\d{3})+)(,\d+)?$",
)


class Values(NamedTuple):
    values: np.ndarray
    bad: np.ndarray  # positions of the cells that cannot be read
    cells: np.ndarray  # and what they hold
    advice: str
    unit: str = ""


def parse_weights(chunks: list[pa.Array]) -> Values:
    weights = parse_numbers(column := one_column(chunks))
    bad = np.flatnonzero(~np.isfinite(weights))
    return Values(weights, bad, cells_at(column, bad), "write it as 1234.5")


def one_column(chunks: list[pa.Array]) -> pa.ChunkedArray:
    """Of numbers if all the chunks are, and otherwise of text."""
    alike = all(is_numeric(chunk) and chunk.type == chunks[0].type for chunk in chunks)
    return pa.chunked_array(chunks if alike else [_spelled(chunk) for chunk in chunks])


def cells_at(column: pa.ChunkedArray, rows: np.ndarray) -> np.ndarray:
    return np.array(_spelled(column.take(from_numpy(rows))).to_pylist() if len(rows) else [], object)


def _spelled(column: Text) -> pa.Array:
    return as_text(whole(column)).fill_null(scalar("")) if is_numeric(column) else as_names(column)


def is_numeric(column: Text) -> bool:
    return pa.types.is_integer(column.type) or pa.types.is_floating(column.type)


def parse_numbers(column: Text) -> np.ndarray:
    """Floats, NaN where a cell holds no number. `1,234` is read only where other cells show what it means."""
    if is_numeric(column):
        parts = getattr(column, "chunks", [column])
        return fill(np.float64, len(column), (part.cast(pa.float64(), safe=False) for part in parts))
    text = as_names(column)
    if len(commas := text.filter(pc.match_substring(text, ","))):
        grouped, decimal = (pc.match_substring_regex(commas, form) for form in (_THOUSANDS, _DECIMAL_COMMA))
        if pc.and_not(decimal, grouped).true_count:
            plain = pc.replace_substring(pc.replace_substring_regex(text, "[. ]", ""), ",", ".")
            text = pc.if_else(pc.match_substring_regex(text, _DECIMAL_COMMA), plain, text)
        elif pc.and_not(grouped, decimal).true_count:
            plain = pc.replace_substring(text, ",", "")
            text = pc.if_else(pc.match_substring_regex(text, _THOUSANDS), plain, text)
    numeric, numbers = pc.match_substring_regex(text, _NUMBER), np.full(len(text), np.nan)
    numbers[to_numpy(numeric)] = to_numpy(text.filter(numeric).cast(pa.float64()))
    return numbers
