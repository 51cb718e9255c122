"""Cells as names: text, as typed apart from surrounding spaces and Unicode normalisation."""

import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.arrays import fill, from_numpy, scalar, texts, to_numpy, whole
from nyears.common.errors import NYearsError
from nyears.common.threads import ordered_map
from nyears.graph.names import Text

# White space, and the invisible padding that exports leave: NUL, the zero-width space and a stray BOM.
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\u200b\ufeff"


def as_names(column: Text, *, fold_case: bool | None = False) -> pa.Array:
    """Any column as names. Whole numbers become their digits, and a missing value the empty name."""
    if pa.types.is_dictionary(column.type):
        coded = coded_names(column, fold_case=fold_case)
        return coded.dictionary.take(coded.indices)
    names = pc.utf8_trim(_as_text(whole(column)), _SPACES)
    if names.null_count:
        names = names.fill_null(scalar(""))
    names = _beyond_ascii(names, lambda name: unicodedata.normalize("NFC", name).replace("\xa0", " "))
    return folded(names) if fold_case else names


def folded(names: pa.Array) -> pa.Array:
    return _beyond_ascii(pc.ascii_lower(names), lambda name: unicodedata.normalize("NFC", name.casefold()))


def coded_names(column: Text, *, fold_case: bool | None = False) -> pa.DictionaryArray:
    """`as_names` of the distinct values only, dictionary-encoded. The dictionary may hold repeats."""
    if pa.types.is_nested(column.type):
        raise NYearsError("a column of lists cannot be one end of a link; name it with --group")
    coded = whole(column if pa.types.is_dictionary(column.type) else column.dictionary_encode())
    names, codes = as_names(coded.dictionary, fold_case=fold_case), coded.indices.cast(pa.int32())
    if codes.null_count:
        names, codes = pa.concat_arrays([names, texts([""])]), codes.fill_null(scalar(len(names)))
    return pa.DictionaryArray.from_arrays(codes, names, safe=False)


def compact_names(column: Text, fold_case: bool | None) -> pa.Array:
    """Part of a column, for `number_names`: `coded_names`, or integers if the names are their plain digits.

    Integers hash far faster than text, and take little enough room to wait and be hashed all at once.
    """
    if not len(column):
        return coded_names(column)
    plain = pa.types.is_signed_integer(column.type)
    if pa.types.is_large_string(column.type) and all(pc.ascii_is_decimal(column[:9]).to_pylist()):
        length = to_numpy(pc.binary_length(column))
        padded = to_numpy(pc.starts_with(column, "0")) * (length > 1)
        plain = pc.all(pc.ascii_is_decimal(column)).as_py() and length.max() < 19 and not padded.any()
    if plain and not column.null_count:
        return whole(column.cast(pa.int64()))
    return coded_names(column, fold_case=fold_case)


def is_blank(column: Text) -> np.ndarray:
    """Which cells hold nothing, or only spaces."""
    column = whole(column)
    if pa.types.is_dictionary(column.type):
        blank = is_blank(column.dictionary)
        if not blank.any() and not column.null_count:
            return np.zeros(len(column), bool)
        return np.append(blank, True)[to_numpy(column.indices.cast(pa.int32()).fill_null(scalar(len(blank))))]
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return ~(to_numpy(pc.binary_length(pc.utf8_trim(column, _SPACES))) > 0)
    return to_numpy(column.is_null(nan_is_null=True))


def number_names(*compacted: Sequence[pa.Array]) -> tuple[pa.Array, list[np.ndarray]]:
    """The sorted, distinct names in the dictionaries of some columns' parts, and each column as positions."""
    columns = list(ordered_map(_all_coded, compacted))
    dictionaries = [part.dictionary for parts in columns for part in parts]
    merged = whole(pa.chunked_array(dictionaries, pa.large_string()).dictionary_encode())
    order = pc.sort_indices(merged.dictionary)
    rank = np.empty(len(order), np.int32)
    rank[to_numpy(order)] = np.arange(len(order))
    tables = iter(np.split(rank[to_numpy(merged.indices)], np.cumsum([len(names) for names in dictionaries])))
    jobs = [[(from_numpy(next(tables)), part.indices) for part in parts] for parts in columns]

    def renumber(job: list[tuple[pa.Array, pa.Array]]) -> np.ndarray:
        return fill(
            np.int32, sum(len(codes) for _, codes in job), (table.take(codes) for table, codes in job)
        )

    return merged.dictionary.take(order), list(ordered_map(renumber, jobs))


def without_unused(names: pa.Array, *columns: np.ndarray) -> tuple[pa.Array, list[np.ndarray]]:
    used = np.zeros(len(names), bool)
    for column in columns:
        used[column] = True
    if used.all():
        return names, list(columns)
    number = np.cumsum(used, dtype=np.int32) - 1
    return names.filter(from_numpy(used)), [number[column] for column in columns]


def _all_coded(parts: Sequence[pa.Array]) -> list[pa.DictionaryArray]:
    if parts and all(part.type == pa.int64() for part in parts):
        chunks = pa.chunked_array(parts).dictionary_encode().chunks
        codes = pa.concat_arrays([chunk.indices for chunk in chunks])
        return [pa.DictionaryArray.from_arrays(codes, as_names(chunks[-1].dictionary), safe=False)]
    return [coded_names(part) if part.type == pa.int64() else part for part in parts]


def _as_text(column: pa.Array) -> pa.Array:
    if not pa.types.is_floating(column.type):
        try:
            return column.cast(pa.large_string())
        except pa.ArrowException:
            raise NYearsError(f"a column of type {column.type} cannot be read as text") from None
    # pandas turns integers into floats when one is missing, or when they share an array with fractions.
    values = to_numpy(column)
    integral = np.isfinite(values) & (values == np.floor(values))
    if (inexact := integral & (np.abs(values) > 2.0 ** (np.finfo(values.dtype).nmant + 1))).any():
        raise NYearsError(
            f"{values[inexact][0]:.0f} is stored as a float, which has lost its last digits; "
            "store that column as integers or text"
        )
    digits = from_numpy(np.where(integral, values, 0).astype(np.int64)).cast(pa.large_string())
    others = from_numpy(values, ~np.isnan(values)).cast(pa.large_string())
    return pc.if_else(from_numpy(integral), digits, others)


def _beyond_ascii(names: pa.Array, change: Callable[[str], str]) -> pa.Array:
    others = pc.invert(pc.string_is_ascii(names))
    if not others.true_count:
        return names
    return pc.replace_with_mask(names, others, texts(map(change, names.filter(others).to_pylist())))
