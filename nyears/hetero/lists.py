"""Lists of node numbers of varying length, in two arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse


def ranks_within(sizes: np.ndarray) -> np.ndarray:
    """0 to size - 1 for each size, end to end."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


@dataclass(frozen=True, eq=False)
class Lists:
    """List i is `values[starts[i]:starts[i + 1]]`."""

    starts: np.ndarray
    values: np.ndarray

    @classmethod
    def from_sizes(cls, sizes: np.ndarray, values: np.ndarray) -> Self:
        return cls(np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64), values.astype(np.int64))

    @classmethod
    def from_rows(cls, rows: np.ndarray) -> Self:
        """One list per row of a matrix."""
        return cls.from_sizes(np.full(len(rows), rows.shape[1]), rows.ravel())

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def owners(self) -> np.ndarray:
        """The list that each value is in."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def take(self, rows: np.ndarray) -> Self:
        sizes = self.starts[rows + 1] - self.starts[rows]
        return self.from_sizes(sizes, self.values[np.repeat(self.starts[rows], sizes) + ranks_within(sizes)])

    def keep(self, wanted: np.ndarray) -> Self:
        """The same lists with only the values where `wanted` is true."""
        return self.from_sizes(np.bincount(self.owners[wanted], minlength=len(self)), self.values[wanted])

    def distinct(self) -> Self:
        """Each list sorted, without repeats."""
        span = self.values.max(initial=0) + 1
        owners, values = np.divmod(np.unique(self.owners * span + self.values), span)
        return self.from_sizes(np.bincount(owners, minlength=len(self)), values)

    def fingerprints(self, width: int) -> np.ndarray:
        """A number for each list, equal for lists of the same values. No list may be empty."""
        tokens = np.random.default_rng(0).integers(1 << 52, size=width)
        return np.add.reduceat(tokens[self.values], self.starts[:-1])

    def contain(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Whether each value is in the list of the row beside it."""
        return np.isin((rows << 32) + values, (self.owners << 32) + self.values)

    def matrix(self, width: int) -> sparse.csr_array:
        """Lists by values, with a 1 for each membership."""
        ones = np.ones(len(self.values), np.float32)
        return sparse.csr_array((ones, self.values, self.starts), shape=(len(self), width), copy=True)
