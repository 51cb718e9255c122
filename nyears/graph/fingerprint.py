"""A few numbers by which a graph is known again when it has grown. They hold no names."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from nyears.graph.temporal import TemporalGraph

SIZE, EVENTS_AT_ONCE = 64, 1 << 20


def fingerprint(graph: TemporalGraph) -> list[int]:
    """The smallest hashes of its linked pairs of names, which are a uniform sample of them."""
    smallest = np.empty(0, np.uint32)
    for hashes in _pair_hashes(graph):
        smallest = np.union1d(smallest, hashes if len(smallest) < SIZE else hashes[hashes < smallest[-1]])[
            :SIZE
        ]
    return smallest.tolist()


def share_linked(graph: TemporalGraph, other: Sequence[int]) -> float:
    """About what share of the links of the graph with fingerprint `other` this graph has too."""
    found = np.concatenate([hashes[hashes <= max(other)] for hashes in _pair_hashes(graph)])
    return float(np.isin(other, found).mean())


def _pair_hashes(graph: TemporalGraph) -> Iterator[np.ndarray]:
    hashes = np.array([zlib.crc32(name.casefold().encode()) for name in graph.names.to_pylist()], np.uint32)
    hashes *= np.uint32(0x9E3779B1)  # the checksums of similar names are too alike to add up
    hashes ^= hashes >> 15
    for start in range(0, graph.event_count, EVENTS_AT_ONCE):
        rows = slice(start, start + EVENTS_AT_ONCE)
        yield hashes[graph.source[rows]] + hashes[graph.target[rows]]
