"""Generated graphs, and their distances according to SciPy."""

import numpy as np
import pyarrow as pa
from scipy.sparse import csgraph

from nyears.distance import StaticGraph

WEIGHTS = {
    "hops": lambda rng, count: None,
    "whole": lambda rng, count: rng.integers(0, 6, count).astype(float),
    "decimal": lambda rng, count: rng.integers(1, 500, count) / 100,
    "real": lambda rng, count: rng.lognormal(0, 2, count),
}


def graph_of(node_count, source, target, weight=None):
    names = pa.array([f"{node:05}" for node in range(node_count)])
    return StaticGraph.from_links(names, np.asarray(source), np.asarray(target), weight)


def solved(node_count, source, target, weight=None):
    """The graph and all of its distances, which SciPy finds from the raw links."""
    dense = np.full((node_count, node_count), np.inf)
    np.minimum.at(dense, (source, target), 1 if weight is None else weight)
    matrix = csgraph.csgraph_from_dense(np.minimum(dense, dense.T), null_value=np.inf)
    return graph_of(node_count, source, target, weight), csgraph.dijkstra(matrix)


def random_graph(seed, weights="hops", node_count=None, degree=None):
    """With repeated links, self-loops and, when sparse, several components."""
    rng = np.random.default_rng(seed)
    node_count = node_count or int(rng.integers(2, 120))
    count = int(node_count * (degree or rng.uniform(1, 8)) / 2) + 1
    source, target = rng.integers(node_count, size=(2, count))
    source[0], target[0] = 0, 1
    return solved(node_count, source, target, WEIGHTS[weights](rng, count))


def grid(side, weights="decimal"):
    nodes = np.arange(side**2).reshape(side, side)
    source, target = np.append(nodes[:-1], nodes[:, :-1]), np.append(nodes[1:], nodes[:, 1:])
    return solved(side**2, source, target, WEIGHTS[weights](np.random.default_rng(0), len(source)))


def all_pairs(answers):
    count = len(answers.names)
    return answers.between(*np.indices((count, count)).reshape(2, -1)).reshape(count, count)
