"""What the two layouts have in common."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from nyears.common.threads import run_ranges
from nyears.graph.snapshot import Snapshot


class Plane(NamedTuple):
    """What one channel of an image holds, and the meaning of its axes."""

    name: str
    rows: str = ""
    columns: str = ""
    row_labels: tuple[str, ...] = ()
    column_labels: tuple[str, ...] = ()


class Renderer(ABC):
    """Draws pairs of a snapshot's nodes. The Transform, training and scoring all go through one."""

    planes: tuple[Plane, ...]
    shape: tuple[int, int, int]  # channels, rows, columns
    rank: np.ndarray  # each node's place in the order of ends

    def __init__(self, snapshot: Snapshot, horizon: float) -> None:
        self.snapshot, self.horizon = snapshot, horizon

    def order(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The end with more neighbours, then the other, so that (a, b) and (b, a) are one image."""
        ends = np.empty((2, len(a)), np.int32)

        def fill(start: int, stop: int) -> None:
            one, other = a[start:stop], b[start:stop]
            ends[0, start:stop] = np.where(self.rank.take(one) < self.rank.take(other), other, one)
            ends[1, start:stop] = one + other - ends[0, start:stop]

        run_ranges(fill, len(a), grain=1 << 16)
        return ends[0], ends[1]

    def draw(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """float32 images, `[pairs, *shape]`, of pairs given in the snapshot's numbers."""
        return self._draw_ordered(*self.order(a, b))

    @abstractmethod
    def _draw_ordered(self, first: np.ndarray, second: np.ndarray) -> np.ndarray: ...


def rank_ends(degree: np.ndarray, *tie_breakers: np.ndarray) -> np.ndarray:
    rank = np.empty(len(degree), np.int32)
    rank[np.lexsort((*tie_breakers[::-1], degree))] = np.arange(len(degree))
    return rank
