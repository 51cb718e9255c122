"""The facts behind a forecast: the paths between the two ends, and how each end has grown."""

import numpy as np
import pandas as pd

from nyears.common.arrays import from_numpy
from nyears.graph.paths import NOBODY, PATH_VALUES, leading_paths, trace_paths
from nyears.graph.snapshot import Snapshot, positions
from nyears.graph.time import nearest_boundary

MOST_PATHS = 10
GROWTH_HORIZONS, GROWTH_POINTS = 3, 37


def node_names(snapshot: Snapshot, nodes: np.ndarray) -> list[str]:
    return snapshot.graph.names.take(from_numpy(snapshot.nodes[nodes])).to_pylist()


class History:
    """An entry is a position in the snapshot's neighbour lists: one link, seen from one of its ends."""

    def __init__(self, snapshot: Snapshot, horizon: float) -> None:
        self.snapshot, self.horizon, self.starts = snapshot, horizon, snapshot.neighbours.starts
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
        """How many paths of two steps there are (of three, between two sides), and whom most lead through."""
        snapshot, lists = self.snapshot, self.snapshot.neighbours
        paths = leading_paths(snapshot, np.array([a]), np.array([b]), MOST_PATHS)
        named = paths.via[0] != NOBODY
        via = last = paths.via[0, named]
        source, target = np.full_like(via, a), np.full_like(via, b)
        table = {"via": node_names(snapshot, via)}
        if snapshot.graph.bipartite:
            value = PATH_VALUES["resource allocation"](snapshot.degree)
            last = trace_paths(lists, lists, via, target, value, named=1).via[:, 0]
            table["then"] = node_names(snapshot, last)
        contacts = {
            f"{role}_{which}": self.dates(times)
            for role, entries in (
                ("source", positions(*lists.arrays, source, via)),
                ("target", positions(*lists.arrays, target, last)),
            )
            for which, times in zip(("first", "last"), self.contacts(entries), strict=True)
        }
        share = paths.via_weight[0, named] / paths.weight[0]
        return int(paths.number[0]), pd.DataFrame({**table, "share": share, **contacts})
