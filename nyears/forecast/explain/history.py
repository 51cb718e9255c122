"""The facts behind a forecast: the paths between the two ends, and how each end has grown."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from nyears.common.arrays import from_numpy
from nyears.graph.snapshot import Snapshot
from nyears.graph.time import nearest_boundary
from nyears.images.timeline import TimelineRenderer

MOST_PATHS = 10
GROWTH_HORIZONS, GROWTH_POINTS = 3, 37


def node_names(snapshot: Snapshot, nodes: np.ndarray) -> list[str]:
    return snapshot.graph.names.take(from_numpy(snapshot.nodes[nodes])).to_pylist()


class History:
    """An entry is a position in the snapshot's neighbour lists: one link, seen from one of its ends."""

    def __init__(self, timeline: TimelineRenderer) -> None:
        self.snapshot, self.horizon = timeline.snapshot, timeline.horizon
        self.starts, self.members = self.snapshot.neighbours
        self._strength = np.ascontiguousarray(timeline.tables.values[:, 0])
        self._steps = csr_array((self._strength, self.members, self.starts), (len(self.starts) - 1,) * 2)
        graph, end = self.snapshot.graph, self.snapshot.cutoff
        moments = np.linspace(max(end - GROWTH_HORIZONS * self.horizon, graph.start), end, GROWTH_POINTS)
        self._moments = np.unique([nearest_boundary(moment, graph.resolution) for moment in moments])

    def entries(self, node: int) -> np.ndarray:
        return np.arange(self.starts[node], self.starts[node + 1])

    def contacts(self, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """When each link's first and last events were."""
        links, ids = self.snapshot.graph.links, self.snapshot.link_ids[entries]
        return links.times[links.starts[ids]], links.times[links.starts[ids + 1] - 1]

    def dates(self, times: np.ndarray) -> np.ndarray:
        """No more exact than the graph's own dates."""
        unit = {"year": "Y", "quarter": "M", "month": "M"}.get(self.snapshot.graph.resolution, "D")
        return np.asarray(times).astype("datetime64[s]").astype(f"datetime64[{unit}]").astype(str)

    def ends(self, a: int, b: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A row of facts for each end, and each end's number of neighbours over the last few horizons."""
        facts, growth = [], {}
        names = node_names(self.snapshot, np.array([a, b]))
        for role, node, name in zip(("source", "target"), (a, b), names, strict=True):
            first, last = self.contacts(self.entries(node))
            first.sort()
            earlier, recent, now = np.searchsorted(
                first, self.snapshot.cutoff - self.horizon * np.array([2, 1, 0])
            )
            facts.append(
                (name, now, now - recent, recent - earlier, *self.dates(np.array([first[0], last.max()])))
            )
            growth[role] = np.searchsorted(first, self._moments)
        columns = [
            "name",
            "neighbours",
            "new_last_horizon",
            "new_horizon_before",
            "first_event",
            "last_event",
        ]
        dates = pd.Index((self._moments - 1).astype("datetime64[s]"), name="date")
        return pd.DataFrame(facts, list(growth), columns), pd.DataFrame(growth, dates)

    def paths(self, a: int, b: int) -> tuple[int, pd.DataFrame]:
        """How many paths of two steps there are (of three, between two sides), and the heaviest of them."""
        ours, theirs = self.entries(a), self.entries(b)
        two_sided = self.snapshot.graph.bipartite
        if two_sided:
            bridges = self._steps[self.members[ours]][:, self.members[theirs]].tocoo()
            left, right, middle = bridges.row, bridges.col, bridges.data
        else:
            _, left, right = np.intersect1d(
                self.members[ours], self.members[theirs], True, return_indices=True
            )
            middle = 1
        ours, theirs = ours[left], theirs[right]
        weight = self._strength[ours].astype(np.float64) * middle * self._strength[theirs]
        best = np.argsort(-weight, kind="stable")[:MOST_PATHS]
        table = {"via": node_names(self.snapshot, self.members[ours[best]])}
        if two_sided:
            table["then"] = node_names(self.snapshot, self.members[theirs[best]])
        contacts = {
            f"{role}_{which}": self.dates(times)
            for role, entries in (("source", ours[best]), ("target", theirs[best]))
            for which, times in zip(("first", "last"), self.contacts(entries), strict=True)
        }
        return len(weight), pd.DataFrame({**table, "share": weight[best] / (weight.sum() or 1), **contacts})
