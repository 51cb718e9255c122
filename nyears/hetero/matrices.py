"""Small operations on the rows of dense and sparse matrices."""

import numpy as np
from scipy import sparse

from nyears.graph.lists import Lists

# Axes are found from at most this many rows.
SAMPLE = 20_000


def sample_of(rows: np.ndarray) -> np.ndarray:
    return rows[:: max(1, -(-len(rows) // SAMPLE))]


def unit(rows: np.ndarray) -> np.ndarray:
    """Rows of length 1. A row that is zero, but for rounding, stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return rows * np.divide(1, lengths, np.zeros_like(lengths), where=lengths > 1e-5)[:, None]


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    lengths = np.sqrt(matrix.power(2).sum(axis=1)).clip(min=1e-12)
    return scale_rows(matrix, 1 / lengths)


def membership(lists: Lists, width: int) -> sparse.csr_array:
    """Lists by members, with a 1 for each membership."""
    ones = np.ones(len(lists.members), np.float32)
    return sparse.csr_array((ones, lists.members, lists.starts), shape=(len(lists), width), copy=True)


def scale_rows(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    values = (matrix.data * np.repeat(factors, np.diff(matrix.indptr))).astype(np.float32)
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def strongest_axes(covariance: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues, none below zero, and their eigenvectors as columns."""
    values, vectors = np.linalg.eigh(covariance.astype(np.float64))
    return values[::-1][:count].clip(min=0), vectors[:, ::-1][:, :count]
