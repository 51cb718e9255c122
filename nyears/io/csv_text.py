"""Tables as CSV. Arrow's writer cannot leave plain text unquoted beside text that needs quotes."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.arrays import from_numpy, is_text, scalar, text_bytes, texts, to_numpy, whole
from nyears.io.formulas import FIRST_BYTES, escaped

# Every usual separator, so that no reader splits a name; and a start that reads as a comment or padding.
_SPECIAL = b'",;|\t\r\n'
_NEEDS_QUOTES = r'[",;|\t\r\n]|^(#|%|//|```| )'
_SUSPECT_START = np.isin(np.arange(256), list(FIRST_BYTES + b"#%/`"))


def csv_header(names: list[str], separator: str) -> bytes:
    return f"{separator.join(_cells(texts(names)).to_pylist())}\n".encode()


def csv_rows(table: pa.Table, separator: str) -> np.ndarray:
    """The bytes of the table's rows. Floats have the fewest digits that read back to the same value."""
    *cells, last = (_cells(whole(column)) for column in table.columns)
    last = pc.binary_join_element_wise(last, scalar(""), scalar("\n"), null_handling="replace")
    return text_bytes(pc.binary_join_element_wise(*cells, last, scalar(separator), null_handling="replace"))[
        0
    ]


def _cells(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _cells(column.dictionary).take(column.indices)
    if pa.types.is_floating(kind):
        values = to_numpy(column)
        return from_numpy(values, ~np.isnan(values)).cast(pa.large_string())
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind):
        return column.cast(pa.large_string())
    if not is_text(kind):
        values = column.to_pylist()
        column = texts(
            "" if value is None else json.dumps(value, ensure_ascii=False, default=str) for value in values
        )
    return _safe(column.cast(pa.large_string()))


def _safe(text: pa.Array) -> pa.Array:
    """Most text needs nothing, which a look at its bytes shows far sooner than a pattern."""
    data, offsets = text_bytes(text)
    if not len(data):
        return text
    suspect_start = _SUSPECT_START[data.take(offsets[:-1], mode="clip")].any()
    if suspect_start:
        text = escaped(text)
    if not suspect_start and not any(map(data.tobytes().__contains__, _SPECIAL)):
        return text
    special = pc.match_substring_regex(text, _NEEDS_QUOTES)
    doubled, quote = pc.replace_substring(text.filter(special), '"', '""'), scalar('"')
    return pc.replace_with_mask(text, special, pc.binary_join_element_wise(quote, doubled, quote, scalar("")))
