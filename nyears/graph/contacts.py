"""A graph seen as a mapping from each node to its neighbours and their times."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import pyarrow as pa


class Events(Protocol):
    names: pa.Array
    source: np.ndarray
    target: np.ndarray
    time: np.ndarray


Graph = TypeVar("Graph", bound=Events)


class Contacts(NamedTuple):
    """One node's events, oldest first."""

    neighbors: np.ndarray
    times: np.ndarray


class AdjacencyList(Mapping[str, Contacts], Generic[Graph]):
    """A read-only view of a graph. Looking up an unknown name raises KeyError and adds nothing."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._names = np.array(graph.names.to_pylist(), dtype=object)
        self._numbers: dict[str, list[int]] = {}
        for number, name in enumerate(self._names):  # a two-sided graph may have a name on each side
            self._numbers.setdefault(name, []).append(number)

    @cached_property
    def _events(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        graph = self.graph
        ends, others = np.r_[graph.source, graph.target], np.r_[graph.target, graph.source]
        times = np.tile(graph.time, 2)
        order = np.lexsort((others, times, ends))
        return np.r_[0, np.bincount(ends).cumsum()], others[order], times[order]

    def __getitem__(self, name: str) -> Contacts:
        starts, others, times = self._events
        rows = np.concatenate(
            [np.arange(starts[node], starts[node + 1]) for node in self._numbers[str(name)]]
        )
        return Contacts(self._names[others[rows]], times[rows].astype("datetime64[s]"))

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __repr__(self) -> str:
        return f"AdjacencyList({self.graph!r})"
