"""Neighbour sampling in NumPy, since PyG's loaders need pyg-lib, which PyPI lacks."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from nyears.graph.lists import ranks_within
from nyears.hetero.graph import EdgeType, TypedGraph

Nodes = dict[str, np.ndarray]


class Block(NamedTuple):
    """What one layer needs to update some nodes.

    `nodes` starts with the `updated` nodes of each type. `edges` are (sender, receiver) positions in it.
    """

    nodes: Nodes
    updated: dict[str, int]
    edges: dict[EdgeType, np.ndarray]


def sample_blocks(
    graph: TypedGraph, seeds: Nodes, neighbours: tuple[int, ...], rng: np.random.Generator
) -> list[Block]:
    """A block per layer, first layer first, ending at `seeds`. `neighbours` counts hops from the seeds."""
    blocks: list[Block] = []
    for limit in neighbours:
        blocks.insert(0, sample_block(graph, seeds, limit, rng))
        seeds = blocks[0].nodes
    return blocks


def sample_block(graph: TypedGraph, seeds: Nodes, limit: int, rng: np.random.Generator | None) -> Block:
    """At most `limit` senders per edge type for each of `seeds`, which are distinct. No `rng`, no chance."""
    seeds = {node_type: seeds.get(node_type, np.empty(0, np.int64)) for node_type in graph.inputs}
    sampled = {
        edge_type: _sample_senders(adjacency, seeds[edge_type[2]], limit, rng)
        for edge_type, adjacency in graph.adjacency.items()
    }
    nodes, edges = {}, {}
    for node_type, own in seeds.items():
        sent = {edge_type: pair for edge_type, pair in sampled.items() if edge_type[0] == node_type}
        is_extra = np.zeros(graph.count(node_type), bool)
        for senders, _ in sent.values():
            is_extra[senders] = True
        is_extra[own] = False
        nodes[node_type] = np.concatenate([own, np.flatnonzero(is_extra)])
        position = np.empty(len(is_extra), np.int64)
        position[nodes[node_type]] = np.arange(len(nodes[node_type]))
        for edge_type, (senders, receivers) in sent.items():
            edges[edge_type] = np.stack([position[senders], receivers])
    return Block(nodes, {node_type: len(own) for node_type, own in seeds.items()}, edges)


def _sample_senders(
    adjacency: sparse.csr_array, seeds: np.ndarray, limit: int, rng: np.random.Generator | None
) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced neighbours from a random start: none twice, and each as likely as any other."""
    starts = adjacency.indptr[seeds].astype(np.int64)
    degrees = adjacency.indptr[seeds + 1] - starts
    taken = np.minimum(degrees, limit)
    shifts = np.zeros_like(degrees) if rng is None else rng.integers(np.maximum(degrees, 1))
    receivers = np.repeat(np.arange(len(seeds)), taken)
    offsets = (ranks_within(taken) * degrees[receivers] + shifts[receivers]) // taken[receivers]
    return adjacency.indices[starts[receivers] + offsets], receivers
