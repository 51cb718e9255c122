"""Cells as names: text, as typed apart from surrounding spaces and Unicode normalisation."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.arrays import Text, from_numpy, is_text, scalar, text_bytes, texts, to_numpy, whole
from nyears.common.errors import NYearsError
from nyears.common.threads import ordered_map
from nyears.graph.names import encode_names

# White space, and the invisible padding that exports leave: NUL, the zero-width space and a stray BOM.
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\u200b\ufeff"


def as_names(column: Text, *, fold_case: bool | None = False) -> pa.Array:
    """Any column as names. Whole numbers become their digits, and a missing value the empty name."""
    if pa.types.is_dictionary(column.type):
        return coded_names(column, fold_case=fold_case).dictionary_decode()
    names = pc.utf8_trim(_as_text(whole(column)), _SPACES).fill_null(scalar(""))
    names = _beyond_ascii(names, lambda name: unicodedata.normalize("NFC", name).replace("\xa0", " "))
    if not fold_case:
        return names
    return _beyond_ascii(pc.ascii_lower(names), lambda name: unicodedata.normalize("NFC", name.casefold()))


def cell_text(value: object) -> str:
    """Likewise for one Python value."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    return "" if type(value).__name__ in ("NoneType", "NAType", "NaTType") else str(value)


def coded_names(column: Text, *, fold_case: bool | None = False) -> pa.DictionaryArray:
    """`as_names` of the distinct values only, dictionary-encoded. The dictionary may hold repeats."""
    if pa.types.is_nested(column.type):
        raise NYearsError("a column holds lists; name a list of members with --group, or give each a row")
    coded = whole(column if pa.types.is_dictionary(column.type) else column.dictionary_encode())
    names, codes = as_names(coded.dictionary, fold_case=fold_case), coded.indices.cast(pa.int32())
    if codes.null_count:
        names, codes = pa.concat_arrays([names, texts([""])]), codes.fill_null(scalar(len(names)))
    return pa.DictionaryArray.from_arrays(codes, names, safe=False)


def compact_names(column: Text, fold_case: bool | None) -> pa.Array:
    """Part of a column, for `number_names`: `coded_names`, or integers if the names are their plain digits.

    Integers hash far faster than text, and take little enough room to wait and be hashed all at once.
    """
    plain = pa.types.is_signed_integer(column.type)
    if pa.types.is_large_string(column.type) and pc.all(pc.ascii_is_decimal(column[:9])).as_py():
        length = to_numpy(pc.binary_length(column))
        padded = to_numpy(pc.starts_with(column, "0")) * (length > 1)
        plain = pc.all(pc.ascii_is_decimal(column)).as_py() and length.max() < 19 and not padded.any()
    plain = plain and len(column) and not column.null_count
    return whole(column.cast(pa.int64())) if plain else coded_names(column, fold_case=fold_case)


def number_names(*columns: Sequence[pa.Array]) -> tuple[pa.Array, list[np.ndarray]]:
    """`encode_names` for columns that are in parts from `compact_names`."""

    def coded(parts: Sequence[pa.Array]) -> pa.ChunkedArray:
        if all(part.type == pa.int64() for part in parts):
            parts = [pa.concat_arrays(parts)]
        return pa.chunked_array([coded_names(part) if part.type == pa.int64() else part for part in parts])

    return encode_names(*ordered_map(coded, columns))


def without_unused(names: pa.Array, *columns: np.ndarray) -> tuple[pa.Array, list[np.ndarray]]:
    used = np.zeros(len(names), bool)
    for column in columns:
        used[column] = True
    number = np.cumsum(used, dtype=np.int32) - 1
    return names.filter(from_numpy(used)), [column if used.all() else number[column] for column in columns]


def distinct_labels(labels: dict[int, str]) -> pa.Array:
    """Nodes that share a label stay apart, as `label (id)`."""
    uses = Counter(labels.values())
    return as_names(
        texts(label if uses[label] == 1 else f"{label} ({node})" for node, label in labels.items())
    )


def is_blank(column: Text, filler: str = "") -> np.ndarray:
    """Which cells hold nothing but spaces, or `filler`."""
    if pa.types.is_dictionary(column.type):
        coded = coded_names(column)
        return is_blank(coded.dictionary)[to_numpy(coded.indices)]
    if not is_text(column.type):
        return to_numpy(column.is_null(nan_is_null=True))
    data, offsets = text_bytes(text := whole(column).cast(pa.large_string()).fill_null(scalar("")))
    blank = offsets[1:] == offsets[:-1]
    if len(data):  # a first byte rules out most cells, far sooner than trimming them
        first = data.take(offsets[:-1], mode="clip")
        blank |= (first <= 32) | (first >= 128) | (first == (filler or " ").encode()[0])
    trimmed = pc.utf8_trim(text.filter(from_numpy(blank)), _SPACES)
    blank[blank] = to_numpy(pc.is_in(trimmed, texts(["", filler])))
    return blank


def _as_text(column: pa.Array) -> pa.Array:
    try:
        text = column.cast(pa.large_string())
    except pa.ArrowException:
        raise NYearsError(f"a column of type {column.type} cannot be read as text") from None
    if not pa.types.is_floating(column.type):
        return text
    # pandas turns integers into floats when one is missing, or when they share an array with fractions.
    values = to_numpy(column)
    integral = np.isfinite(values) & (values == np.floor(values))
    if len(inexact := values[integral & (np.abs(values) > 2.0 ** (np.finfo(values.dtype).nmant + 1))]):
        raise NYearsError(
            f"{inexact[0]:.0f} is a float, which has lost its last digits; store integers or text"
        )
    digits = from_numpy(np.where(integral, values, 0).astype(np.int64)).cast(pa.large_string())
    return pc.if_else(from_numpy(integral, ~np.isnan(values)), digits, text)


def _beyond_ascii(names: pa.Array, change: Callable[[str], str]) -> pa.Array:
    others = pc.invert(pc.string_is_ascii(names))
    if not others.true_count:
        return names
    return pc.replace_with_mask(names, others, texts(map(change, names.filter(others).to_pylist())))
