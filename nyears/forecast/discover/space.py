"""Which pairs a search may propose."""

from typing import NamedTuple

import numpy as np
from numba import njit

from nyears.common.errors import NYearsError
from nyears.forecast.discover.names import Names, listed_nodes, named_nodes
from nyears.graph.paths import NOBODY
from nyears.graph.snapshot import Snapshot


class Space(NamedTuple):
    """The unlinked pairs of a source and a target, in a snapshot's numbers. The two sets may overlap."""

    snapshot: Snapshot
    sources: np.ndarray
    targets: np.ndarray

    def mask(self, nodes: np.ndarray) -> np.ndarray:
        chosen = np.zeros(len(self.snapshot.degree), bool)
        chosen[nodes] = True
        return chosen

    def pair_count(self, *, once: bool) -> int:
        """`once`: a pair whose ends could swap roles counts as one."""
        is_source, is_target = self.mask(self.sources), self.mask(self.targets)
        count, both = _unlinked(*self.snapshot.neighbours.arrays, is_source, is_target), is_source & is_target
        return count - once * _unlinked(*self.snapshot.neighbours.arrays, both, both) // 2

    def reversed(self) -> "Space":
        return Space(self.snapshot, self.targets, self.sources)

    def all_partners(self, sources: np.ndarray, rank: np.ndarray | None = None) -> np.ndarray:
        """A row of partners for each of `sources`.

        With a `rank` for each node, a pair whose ends could swap roles stands only under the higher.
        """
        ceiling, height = np.zeros((2, len(self.snapshot.degree)), np.int64)
        if rank is not None:
            both = self.mask(self.sources) & self.mask(self.targets)
            ceiling, height = np.where(both, rank, len(rank)), np.where(both, rank, 0)
        return _all_partners(*self.snapshot.neighbours.arrays, sources, self.targets, ceiling, height)


def make_spaces(
    snapshot: Snapshot, nodes: Names | None, between: tuple[Names, Names] | None, max_degree: int | None
) -> list[Space]:
    """What a query covers: one space, or two if its `nodes` are on both sides of a two-sided graph."""
    everyone, split = np.arange(snapshot.node_count, dtype=np.int32), snapshot.left_count
    sides = (everyone[:split], everyone[split:])

    def modest(group: np.ndarray) -> np.ndarray:
        return group if max_degree is None else group[snapshot.degree[group] <= max_degree]

    if nodes is not None and between is not None:
        raise NYearsError("give either nodes or two lists to search between, not both")
    if between is not None:
        if isinstance(between, str) or len(between) != 2:
            raise NYearsError("between takes two lists of names")
        sides = listed_nodes(snapshot, *between)
    if nodes is None:
        return [Space(snapshot, modest(sides[0]), modest(sides[1]))]
    named = named_nodes(snapshot, nodes)
    if split is None:
        return [Space(snapshot, named, modest(everyone))]
    return [
        Space(snapshot, named[named < split], modest(sides[1])),
        Space(snapshot, named[named >= split], modest(sides[0])),
    ]


@njit(nogil=True, cache=True)
def _unlinked(starts: np.ndarray, members: np.ndarray, is_source: np.ndarray, is_target: np.ndarray) -> int:
    count, targets = 0, is_target.sum()
    for source in np.flatnonzero(is_source):
        count += targets - is_target[source]
        for neighbour in members[starts[source] : starts[source + 1]]:
            count -= is_target[neighbour]
    return count


@njit(nogil=True, cache=True)
def _all_partners(
    starts: np.ndarray,
    members: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    ceiling: np.ndarray,
    height: np.ndarray,
) -> np.ndarray:
    partners = np.empty((len(sources), len(targets)), np.int32)
    barred_by = np.full(len(starts), NOBODY, np.int32)
    for row, source in enumerate(sources):
        barred_by[source] = source
        for neighbour in members[starts[source] : starts[source + 1]]:
            barred_by[neighbour] = source
        for column, target in enumerate(targets):
            allowed = (barred_by[target] != source) & (height[target] <= ceiling[source])
            partners[row, column] = target if allowed else NOBODY
    return partners
