"""Arrow arrays to and from NumPy and Python values. Arrow's own converters would import pandas."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
import pyarrow as pa

Text: TypeAlias = pa.Array | pa.ChunkedArray


def from_numpy(values: np.ndarray, valid: np.ndarray | None = None) -> pa.Array:
    """Numbers or booleans, null where `valid` is false."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    validity = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [validity, pa.py_buffer(data)])


def texts(values: Iterable[str]) -> pa.Array:
    encoded = [value.encode(errors="replace") for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def scalar(value: str | int) -> pa.Scalar:
    return texts([value])[0] if isinstance(value, str) else from_numpy(np.array([value], np.int32))[0]


def whole(column: Text) -> pa.Array:
    """A column in one piece."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    if not column.num_chunks:
        return pa.nulls(0, column.type)
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def to_numpy(column: Text) -> np.ndarray:
    """Numbers or booleans, which may be read-only. A null makes them floats, and is NaN."""
    column = whole(column)
    data, start, stop = column.buffers()[1] or b"", column.offset, column.offset + len(column)
    if column.type == pa.bool_():
        values = np.unpackbits(np.frombuffer(data, np.uint8), count=stop, bitorder="little").view(bool)[
            start:
        ]
    else:
        letter = (
            "f"
            if pa.types.is_floating(column.type)
            else "i"
            if pa.types.is_signed_integer(column.type)
            else "u"
        )
        values = np.frombuffer(data, f"{letter}{column.type.byte_width}", stop)[start:]
    return np.where(to_numpy(column.is_valid()), values, np.nan) if column.null_count else values


def fill(kind: type, length: int, parts: Iterable[pa.Array]) -> np.ndarray:
    """`parts` end to end, with only one of them in memory at a time."""
    values: np.ndarray = np.empty(length, kind)
    done = 0
    for part in parts:
        values[done : done + len(part)] = to_numpy(part)
        done += len(part)
    return values


def text_bytes(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The UTF-8 bytes of a `large_string` array, and the offset of each value in them."""
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(text) + 1, 8 * text.offset)
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
