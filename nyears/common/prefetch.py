"""Cache hints. On a large graph, waiting for two nodes' rows takes longer than comparing them."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

CACHE_LINE = 64


@intrinsic
def _prefetch_address(_context: Any, address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer, integer = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, integer, integer, integer])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep_in_all_caches, is_data = integer(0), integer(3), integer(1)
        builder.call(
            function, [builder.inttoptr(arguments[0], pointer), for_reading, keep_in_all_caches, is_data]
        )

    return types.void(types.int64), generate


@njit(nogil=True, cache=True)
def prefetch(array: np.ndarray, start: int, stop: int) -> None:
    """Start loading these items of a contiguous array, counted as if it were flat."""
    origin = np.int64(array.ctypes.data)
    for address in range(
        (origin + start * array.itemsize) & -CACHE_LINE, origin + stop * array.itemsize, CACHE_LINE
    ):
        _prefetch_address(address)  # type: ignore[call-arg]


@njit(nogil=True, cache=True)
def prefetch_row(table: np.ndarray, row: int) -> None:
    prefetch(table, row * table.shape[1], (row + 1) * table.shape[1])
