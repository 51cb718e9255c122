"""What the model reads from a `HeteroData`, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import torch
from scipy import sparse
from torch_geometric.data import HeteroData

from nyears.common.errors import NYearsError
from nyears.graph.names import UNKNOWN, find_names
from nyears.hetero.config import NetworkSettings
from nyears.hetero.matrices import sample_of, strongest_axes

EdgeType = tuple[str, str, str]
# A row per target node and a column per source node, so that a row lists the senders of a node's messages.
Adjacency = dict[EdgeType, sparse.csr_array]

PRODUCT = "product"
GOES_WITH: EdgeType = (PRODUCT, "goes_with", PRODUCT)
IN_CATEGORY: EdgeType = (PRODUCT, "in", "category")


def reverse_of(edge_type: EdgeType) -> EdgeType:
    source, relation, target = edge_type
    return target, f"rev_{relation}", source


def adjacency_of(data: HeteroData, edge_type: EdgeType) -> sparse.csr_array:
    """One edge type's edges. A repeated edge, or an `edge_weight`, gives an entry other than 1."""
    store = data[edge_type]
    sources, targets = store.edge_index.cpu().numpy()
    shape = data[edge_type[2]].num_nodes, data[edge_type[0]].num_nodes
    if len(sources) and (
        min(sources.min(), targets.min()) < 0 or targets.max() >= shape[0] or sources.max() >= shape[1]
    ):
        raise NYearsError(f"the edges of {edge_type} name a node that the graph does not have")
    weights = store.edge_weight.cpu().numpy() if "edge_weight" in store else np.ones(len(sources))
    if not (np.isfinite(weights) & (weights > 0)).all():
        raise NYearsError(f"the edge weights of {edge_type} must be positive numbers")
    return sparse.csr_array((weights.astype(np.float32), (targets, sources)), shape=shape)


def are_reverses(first: EdgeType, second: EdgeType, adjacency: Adjacency) -> bool:
    """Whether two edge types hold the same links, opposite ways round: by name, or by most of their edges."""
    if (first[0], first[2]) != (second[2], second[0]):
        return False
    if reverse_of(first) == second or reverse_of(second) == first:
        return True
    common = adjacency[first].multiply(adjacency[second].T).nnz
    return common >= 0.9 * max(adjacency[first].nnz, adjacency[second].nnz)


@dataclass(frozen=True, eq=False)
class Schema:
    """What a model remembers of the graph that it was trained on.

    A node type with features has a `centre` and perhaps `axes` to project them on. One without has a
    learned embedding per node, found by `names` if it has them and otherwise by position.
    """

    edge_types: list[EdgeType]
    added_reverses: list[EdgeType]
    centres: dict[str, np.ndarray]
    axes: dict[str, np.ndarray]
    counts: dict[str, int]
    names: dict[str, list[str]]

    @property
    def node_types(self) -> list[str]:
        return sorted({*self.centres, *self.counts})

    @property
    def message_types(self) -> list[EdgeType]:
        return self.edge_types + [reverse_of(edge_type) for edge_type in self.added_reverses]

    def width(self, node_type: str) -> int:
        """Columns in a node type's features, once projected."""
        return self.axes[node_type].shape[1] if node_type in self.axes else len(self.centres[node_type])

    @classmethod
    def of(cls, data: HeteroData, settings: NetworkSettings) -> Self:
        edge_types = [edge_type for edge_type in data.edge_types if "edge_index" in data[edge_type]]
        node_types = sorted({node_type for edge_type in edge_types for node_type in edge_type[::2]})
        for node_type in node_types:
            if node_type not in data.node_types or not {"x", "num_nodes"} & set(data[node_type]):
                raise NYearsError(f"the node type {node_type!r} has neither x nor num_nodes; set one")
        adjacency = {edge_type: adjacency_of(data, edge_type) for edge_type in edge_types}
        one_way = [
            one for one in edge_types if not any(are_reverses(one, two, adjacency) for two in edge_types)
        ]
        schema = cls(edge_types, one_way, {}, {}, {}, {})
        for node_type in node_types:
            store = data[node_type]
            if "x" not in store:
                schema.counts[node_type] = int(store.num_nodes)
                if "names" in store:
                    schema.names[node_type] = list(map(str, pa.array(store.names).to_pylist()))
                continue
            features = _features(data, node_type)
            schema.centres[node_type] = np.zeros(features.shape[1], np.float32)
            if settings.feature_width:
                schema.centres[node_type], schema.axes[node_type] = _principal_axes(
                    features, settings.feature_width
                )
        return schema

    def to_state(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        arrays = {
            f"{part}/{key}": value
            for part in ("centres", "axes")
            for key, value in getattr(self, part).items()
        }
        return arrays, {
            part: getattr(self, part) for part in ("edge_types", "added_reverses", "counts", "names")
        }

    @classmethod
    def from_state(cls, arrays: dict[str, np.ndarray], info: dict[str, Any]) -> Self:
        centres, axes = (
            {key.removeprefix(prefix): value for key, value in arrays.items() if key.startswith(prefix)}
            for prefix in ("centres/", "axes/")
        )
        edge_types, added = (as_edge_types(info[part]) for part in ("edge_types", "added_reverses"))
        return cls(edge_types, added, centres, axes, info["counts"], info["names"])


def as_edge_types(triples: Sequence[Sequence[str]]) -> list[EdgeType]:
    return [(source, relation, target) for source, relation, target in triples]


@dataclass(frozen=True, eq=False)
class TypedGraph:
    """`inputs` holds each node's features, or for a type without features its row in the embedding table."""

    inputs: dict[str, np.ndarray]
    adjacency: Adjacency

    @classmethod
    def of(cls, data: HeteroData, schema: Schema) -> Self:
        for edge_type in schema.edge_types:
            if edge_type not in data.edge_types:
                raise NYearsError(
                    f"the model was trained with {' '.join(edge_type)} edges, but this graph has none"
                )
        adjacency = {edge_type: adjacency_of(data, edge_type) for edge_type in schema.edge_types}
        adjacency |= {reverse_of(one): adjacency[one].T.tocsr() for one in schema.added_reverses}
        return cls(
            {node_type: _inputs(data, node_type, schema) for node_type in schema.node_types}, adjacency
        )

    def count(self, node_type: str) -> int:
        return len(self.inputs[node_type])

    def categories(self, node_type: str) -> np.ndarray:
        """Each product's category, counted from 1. A product with none, and any other node, has 0."""
        categories = np.zeros(self.count(node_type), np.int64)
        if node_type == PRODUCT and IN_CATEGORY in self.adjacency:
            edges = self.adjacency[IN_CATEGORY].tocoo()
            categories[edges.col] = edges.row + 1
        return categories

    def with_edges(self, adjacency: Adjacency) -> Self:
        return replace(self, adjacency=self.adjacency | adjacency)


def _features(data: HeteroData, node_type: str) -> np.ndarray:
    x = data[node_type].x.detach().to_dense().to("cpu", torch.float32)
    features = x.reshape(len(x), -1).numpy()
    if not np.isfinite(features.sum(1)).all():
        raise NYearsError(f"the features of {node_type!r} hold a value that is not a finite number")
    return features


def _principal_axes(features: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The centre, and axes that leave rows of about unit length. Weak axes are half whitened."""
    present = np.flatnonzero(features.any(1)) if features.any() else np.arange(len(features))
    sample = features[sample_of(present)].astype(np.float64)
    centre = sample.mean(0)
    sample -= centre
    variances, axes = strongest_axes(sample.T @ sample / len(sample), width)
    variances = variances.clip(min=1e-6 * variances[0] + 1e-12)
    axes = axes * variances**-0.25 / np.sqrt(np.sqrt(variances).sum())
    return centre.astype(np.float32), np.ascontiguousarray(axes, np.float32)


def _inputs(data: HeteroData, node_type: str, schema: Schema) -> np.ndarray:
    store = data[node_type]
    if node_type in schema.counts:
        unseen = schema.counts[node_type]  # the table's last row
        if node_type not in schema.names or "names" not in store:
            return np.minimum(np.arange(store.num_nodes), unseen)
        known = pa.array(schema.names[node_type], pa.large_string())
        rows = find_names(known, pa.array(store.names)).astype(np.int64)
        return np.where(rows == UNKNOWN, unseen, rows)
    centre = schema.centres[node_type]
    features = _features(data, node_type) if "x" in store else np.empty((0, 0))
    if features.shape[1] != len(centre):
        raise NYearsError(
            f"the model was trained on {node_type} embeddings {len(centre):,} wide, "
            f"but these are {features.shape[1]:,} wide"
        )
    if node_type not in schema.axes:
        return features
    projected = features @ schema.axes[node_type] - centre @ schema.axes[node_type]
    projected[~features.any(1)] = 0  # no text is no evidence, not a likeness to others without text
    return projected
