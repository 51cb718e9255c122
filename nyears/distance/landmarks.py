"""What each node stores, in a fixed number of bytes, so that two nodes' rows bound their distance."""

from typing import NamedTuple, Self

import numpy as np
from numba import njit

from nyears.common.model_folder import Arrays
from nyears.common.progress import progress
from nyears.distance.clusters import CLUSTER_BYTES, Clusters, build_clusters
from nyears.distance.config import LandmarkSettings
from nyears.distance.graph import Rows, StaticGraph
from nyears.distance.hubs import ENTRY_BYTES, Hubs, build_hubs
from nyears.distance.search import distances_from

SKETCH_SIZE = 32
# Component, traits, sketch, and where the node's hubs and its name start.
FIXED_BYTES = 4 + 3 * 4 + 2 * SKETCH_SIZE + 8 + 8
# Clusters beat hubs where a typical node is at most this many hops from the busiest one.
SMALL_WORLD = 8
DEGREE, TO_LANDMARK, LEAST = range(3)


class Landmarks(NamedTuple):
    """One row a node. Components share columns, each with landmarks of its own.

    `direct` holds the distance to each plain landmark. `traits` holds log degree, log distance to the nearest
    landmark of any kind, and a lower bound on any distance from the node (infinite if the upper bound is
    always right). `sketch` is a one-permutation MinHash of its neighbours outside the clusters.
    """

    direct: np.ndarray
    traits: np.ndarray
    sketch: np.ndarray
    clusters: Clusters
    hubs: Hubs

    def to_arrays(self) -> Arrays:
        parts = {"landmarks": self, "clusters": self.clusters, "hubs": self.hubs}
        return {
            f"{prefix}.{name}": array
            for prefix, part in parts.items()
            for name, array in zip(part._fields, part, strict=True)  # type: ignore[attr-defined]
            if isinstance(array, np.ndarray)
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, node_count: int) -> Self:
        direct, traits, sketch = (arrays[f"landmarks.{name}"] for name in cls._fields[:3])
        clusters = Clusters(*(arrays[f"clusters.{name}"] for name in Clusters._fields))
        hubs = Hubs(*(arrays[f"hubs.{name}"] for name in Hubs._fields))
        # The kernels do not check indices.
        if not (
            direct.ndim == clusters.depth.ndim == 2
            and len(direct) == len(clusters.depth) == len(hubs.starts) - 1 == node_count
            and (traits.shape, sketch.shape) == ((node_count, 3), (node_count, SKETCH_SIZE))
            and clusters.depth.shape == clusters.nearer.shape == clusters.level.shape
            and hubs.number.dtype == np.uint16
            and hubs.number.shape == hubs.distance.shape == (hubs.starts[-1],)
            and (np.diff(hubs.starts, prepend=0) >= 0).all()
        ):
            raise ValueError("its landmark tables do not fit together")
        return cls(direct, traits, sketch, clusters, hubs)


def build_landmarks(
    graph: StaticGraph, settings: LandmarkSettings, unit: float, rng: np.random.Generator
) -> tuple[Landmarks, np.ndarray]:
    """The tables, with lengths in `unit`s, and which nodes are landmarks of any kind."""
    rows, sizes = graph.rows, np.bincount(graph.component)
    direct, is_plain = _plain_landmarks(graph, settings, unit, rng)
    name_bytes = -(-graph.names.nbytes // graph.node_count) - 8
    spare = max(settings.bytes_per_node - FIXED_BYTES - name_bytes - direct[0].nbytes, 0)
    cluster_bytes, hub_bytes = (spare, 0) if _is_small_world(graph, sizes) else (0, spare)
    # Half of the nodes stay ordinary, to train and test on.
    clusters, in_cluster = build_clusters(graph, cluster_bytes // CLUSTER_BYTES, sizes // 2)
    hubs, is_hub = build_hubs(graph, hub_bytes // ENTRY_BYTES, graph.node_count // 2, unit, rng)
    is_landmark = is_plain | in_cluster | is_hub

    traits = np.ones((graph.node_count, 3), np.float32)
    traits[:, DEGREE] = np.log1p(graph.degree)
    traits[:, TO_LANDMARK] = np.log1p(distances_from(rows, np.flatnonzero(is_landmark))[0] / unit)
    if graph.weighted:
        linked = graph.degree > 0
        traits[linked, LEAST] = np.minimum.reduceat(rows.lengths, rows.starts[:-1][linked]) / unit
    if clusters.depth.size and direct.max() < 100:  # else some nodes may lie beyond a cluster's byte
        traits[in_cluster, LEAST] = np.inf
    return Landmarks(direct, traits, _sketch(rows, in_cluster), clusters, hubs), is_landmark


def _plain_landmarks(
    graph: StaticGraph, settings: LandmarkSettings, unit: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Spread landmarks, each the furthest node from those before, give the best lower bounds."""
    count = min(settings.count, graph.node_count)
    if settings.choice == "random":
        count = min(count, 1 + graph.node_count // 4)
    direct, chosen = np.empty((graph.node_count, count), np.float32), np.zeros(graph.node_count, bool)
    merit = rng.random(graph.node_count)
    for column in progress("Landmarks", range(count), total=count, unit="landmarks"):
        roots = _best_of_each(graph.component, np.where(chosen, -1, merit))
        chosen[roots] = True
        distance = distances_from(graph.rows, roots)[0]
        direct[:, column] = distance / unit
        if settings.choice == "spread":
            merit = np.minimum(merit, distance) if column else distance
    return direct, chosen


def _best_of_each(component: np.ndarray, merit: np.ndarray) -> np.ndarray:
    """The node of most merit in each component."""
    most = np.full(component.max() + 1, -np.inf)
    np.maximum.at(most, component, merit.astype(np.float64))
    best = np.flatnonzero(merit == most[component])
    return best[np.unique(component[best], return_index=True)[1]]


def _is_small_world(graph: StaticGraph, sizes: np.ndarray) -> bool:
    if graph.weighted:
        return False
    hops = distances_from(graph.rows, _best_of_each(graph.component, graph.degree))[0]
    return bool(np.average(hops, weights=sizes[graph.component]) <= SMALL_WORLD)


@njit(nogil=True, cache=True, inline="always")
def fingerprint(node: np.uint32) -> tuple[np.uint64, np.uint16]:
    """A node's place in a sketch and its mark there, which is never 0."""
    mixed = np.uint64(node + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(32)) % np.uint64(SKETCH_SIZE), max(
        np.uint16(mixed >> np.uint64(48)), np.uint16(1)
    )


@njit(nogil=True, cache=True)
def _sketch(rows: Rows, left_out: np.ndarray) -> np.ndarray:
    sketch = np.zeros((len(rows.starts) - 1, SKETCH_SIZE), np.uint16)
    for node in range(len(sketch)):
        for other in rows.neighbours[rows.starts[node] : rows.starts[node + 1]]:
            if not left_out[other]:
                place, mark = fingerprint(other)
                sketch[node, place] = max(sketch[node, place], mark)
    return sketch
