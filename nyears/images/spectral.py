"""Node embeddings by randomised SVD. Their cosine is the *likeness* of two nodes."""

import numpy as np

from nyears.common.threads import ordered_map, single_threaded_blas
from nyears.graph.lists import Lists
from nyears.images.matrix import multiply

# Fixed blocks, added up in order, so that the result does not depend on the number of threads.
BLOCK = 4096


def embed(lists: Lists, values: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Unit rows of U * S for a symmetric matrix, strongest component first, and each row's relative length.

    The first component only restates degree, so it is zeroed.
    """
    count = len(lists)
    rows = np.random.default_rng(0).random((count, rank), np.float32) - np.float32(0.5)
    with single_threaded_blas():
        for products in (2, 2):
            for _ in range(products):
                rows = multiply(lists, values, rows)
            rotation, strength = _principal_axes(rows)
            _rotate(rows, rotation / strength)
        rows = multiply(lists, values, rows)
        _rotate(rows, _principal_axes(rows)[0] * (np.arange(rank) > 0))
    length = np.sqrt(np.einsum("nk,nk->n", rows, rows))
    # Below this, a row is rounding noise, which must not be scaled up into a direction.
    rows /= length[:, None] + np.float32(1e-4) * length.mean() + np.float32(1e-20)
    return rows, length * np.float32(np.sqrt(count / rank))


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK)]


def _principal_axes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Right singular vectors and singular values. A vector that the rows do not span is zero."""
    gram = sum(ordered_map(lambda block: (block.T @ block).astype(np.float64), _blocks(rows)))
    squares, axes = np.linalg.eigh(gram)
    squares, axes = squares[::-1], axes[:, ::-1]
    floor = squares[0] * 1e-6 + 1e-30
    return axes * (squares > floor), np.sqrt(np.maximum(squares, floor))


def _rotate(rows: np.ndarray, rotation: np.ndarray) -> None:
    rotation = rotation.astype(np.float32)
    for _ in ordered_map(lambda block: np.copyto(block, block @ rotation), _blocks(rows)):
        pass
