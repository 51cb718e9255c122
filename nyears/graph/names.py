"""Node names. They are text, and nodes are numbered in name order."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.arrays import Text, scalar, to_numpy

UNKNOWN = -1


def find_names(names: pa.Array, wanted: Text) -> np.ndarray:
    """The position in `names` of each wanted name (plain or dictionary-encoded), or UNKNOWN."""
    if isinstance(wanted, pa.ChunkedArray) and pa.types.is_dictionary(wanted.type):
        return np.concatenate([np.empty(0, np.int32), *(find_names(names, chunk) for chunk in wanted.chunks)])
    if pa.types.is_dictionary(wanted.type):
        positions = pc.index_in(wanted.dictionary.cast(names.type), names).take(wanted.indices)
    else:
        positions = pc.index_in(wanted.cast(names.type), names)
    return to_numpy(pc.coalesce(positions, scalar(UNKNOWN)))


def encode_names(*columns: Text) -> tuple[pa.Array, list[np.ndarray]]:
    """The distinct names in `columns` (text without nulls), sorted, and each column as positions in them."""
    encoded = [
        column if pa.types.is_dictionary(column.type) else column.dictionary_encode() for column in columns
    ]
    flat = [column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column for column in encoded]
    names = pa.concat_arrays([column.dictionary.cast(pa.large_string()) for column in flat]).unique().sort()
    return names, [find_names(names, column) for column in flat]
