"""Lists of node numbers of varying length, in two arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np


def ranks_within(sizes: np.ndarray) -> np.ndarray:
    """0 to size - 1 for each size, end to end."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


@dataclass(frozen=True, eq=False)
class Lists:
    """List i is `members[starts[i]:starts[i + 1]]`."""

    starts: np.ndarray
    members: np.ndarray

    @classmethod
    def from_sizes(cls, sizes: np.ndarray, members: np.ndarray) -> Self:
        return cls(np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64), members.astype(np.int64))

    @classmethod
    def from_rows(cls, rows: np.ndarray) -> Self:
        """One list per row of a matrix."""
        return cls.from_sizes(np.full(len(rows), rows.shape[1]), rows.ravel())

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """For kernels."""
        return self.starts, self.members

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def owners(self) -> np.ndarray:
        """The list that each member is in."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def take(self, rows: np.ndarray) -> Self:
        sizes = self.starts[rows + 1] - self.starts[rows]
        return self.from_sizes(sizes, self.members[np.repeat(self.starts[rows], sizes) + ranks_within(sizes)])

    def keep(self, wanted: np.ndarray) -> Self:
        """The same lists with only the members where `wanted` is true."""
        return self.from_sizes(np.bincount(self.owners[wanted], minlength=len(self)), self.members[wanted])

    def distinct(self) -> Self:
        """Each list sorted, without repeats."""
        span = self.members.max(initial=0) + 1
        owners, members = np.divmod(np.unique(self.owners * span + self.members), span)
        return self.from_sizes(np.bincount(owners, minlength=len(self)), members)

    def fingerprints(self, width: int) -> np.ndarray:
        """A number for each list, equal for lists of the same members. No list may be empty."""
        tokens = np.random.default_rng(0).integers(1 << 52, size=width)
        return np.add.reduceat(tokens[self.members], self.starts[:-1])

    def contain(self, rows: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Whether each member is in the list of the row beside it."""
        return np.isin((rows << 32) + members, (self.owners << 32) + self.members)
