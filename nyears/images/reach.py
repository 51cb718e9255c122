"""The reach plane's dot products: how alike two nodes and their neighbourhoods are, from coarse to fine."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from nyears.common.prefetch import prefetch
from nyears.images.axes import SIZE

WIDE_RANK, NARROW_RANK = 16 * SIZE, 8 * SIZE
AHEAD = 4  # pairs; the vectors of a random node are seldom in the cache


def interleaved(vectors: np.ndarray) -> np.ndarray:
    """`[nodes, rank]` as `[nodes, depth, SIZE]`: column c holds the c-th band of components."""
    return vectors.reshape(len(vectors), SIZE, -1).transpose(0, 2, 1)


@intrinsic
def _add_products(_context: Any, totals: Any, ours: Any, theirs: Any) -> Any:
    """`totals += ours * theirs` on SIZE floats at three addresses. numba leaves so short a loop scalar."""

    def generate(_context: Any, builder: Any, _signature: Any, addresses: Any) -> None:
        lanes = ir.VectorType(ir.FloatType(), SIZE)
        pointers = [builder.inttoptr(address, lanes.as_pointer()) for address in addresses]
        total, one, other = (builder.load(pointer, align=4, typ=lanes) for pointer in pointers)
        builder.store(builder.fadd(total, builder.fmul(one, other)), pointers[0], align=4)

    return types.void(types.int64, types.int64, types.int64), generate


@njit(nogil=True, cache=True)
def reach_rows(vectors: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`[pairs, 4, SIZE]`: each of the first end's two vectors with each of the second's, by band.

    `vectors` is contiguous float32, `[nodes, 2, depth, SIZE]`. Each column adds a band to the one before.
    """
    rows = np.zeros((len(first), 4, SIZE), np.float32)
    source, target = np.int64(vectors.ctypes.data), np.int64(rows.ctypes.data)
    node_step, vector_step, layer_step, _ = vectors.strides
    floats = node_step // 4
    for pair in range(len(first)):
        coming = int(second[min(pair + AHEAD, len(first) - 1)])
        prefetch(vectors, coming * floats, (coming + 1) * floats)
        a, b = source + first[pair] * node_step, source + second[pair] * node_step
        for layer in range(0, vector_step, layer_step):
            for row in range(4):
                ours, theirs = a + row // 2 * vector_step + layer, b + row % 2 * vector_step + layer
                _add_products(target + (4 * pair + row) * layer_step, ours, theirs)  # type: ignore[call-arg]
        for row in range(4):
            for column in range(1, SIZE):
                rows[pair, row, column] += rows[pair, row, column - 1]
    return rows
