"""Shortest-path distances: exact when the graph is at hand, learned and constant-time when it is not."""

from nyears.distance.config import DistanceConfig, Node2VecSettings
from nyears.distance.embeddings import Embeddings, node2vec
from nyears.distance.estimator import DistanceEstimator
from nyears.distance.exact import ExactDistances
from nyears.distance.graph import StaticGraph, read_static_graph

__all__ = [
    "DistanceConfig",
    "DistanceEstimator",
    "Embeddings",
    "ExactDistances",
    "Node2VecSettings",
    "StaticGraph",
    "node2vec",
    "read_static_graph",
]
