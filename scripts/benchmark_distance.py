"""Time exact and estimated distances on one graph, beside NetworKit (pip install networkit)."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import networkit
import numpy as np
import pyarrow as pa

from nyears.common.threads import thread_count
from nyears.distance import DistanceEstimator, ExactDistances, StaticGraph, read_static_graph
from nyears.distance.report import errors, format_report


def generate(kind: str, nodes: int, rng: np.random.Generator) -> StaticGraph:
    """`social`: each node links to five earlier ones, often the oldest. `roads`: a grid, weights 1 to 99."""
    weight = None
    if kind == "social":
        source = np.repeat(np.arange(1, nodes), 5)
        target = (source * rng.random(len(source)) ** 2).astype(np.int64)
    else:
        side = round(nodes**0.5)
        nodes, grid = side**2, np.arange(side**2).reshape(side, side)
        source, target = np.append(grid[:-1], grid[:, :-1]), np.append(grid[1:], grid[:, 1:])
        weight = rng.integers(1, 100, len(source))
    return StaticGraph.from_links(pa.array(np.arange(nodes)).cast(pa.string()), source, target, weight)


def to_networkit(graph: StaticGraph) -> networkit.Graph:
    source, target = np.repeat(np.arange(graph.node_count), graph.degree), graph.rows.neighbours
    once = source < target
    ends = source[once].astype(np.uint64), target[once].astype(np.uint64)
    peer = networkit.Graph(graph.node_count, weighted=graph.weighted)
    peer.addEdges((graph.rows.lengths[once] / graph.scale, ends) if graph.weighted else ends)
    return peer


def networkit_pairs(peer: networkit.Graph, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    kind = (
        networkit.distance.BidirectionalDijkstra if peer.isWeighted() else networkit.distance.BidirectionalBFS
    )
    distances = []
    for one, two in zip(source.tolist(), target.tolist(), strict=True):
        # In NetworKit 11.3 a BidirectionalBFS hangs on reuse, and Dijkstra crashes unless it stores paths.
        search = kind(peer, one, two, storePred=peer.isWeighted())
        search.run()
        distances.append(search.getDistance())
    return np.array(distances)


def networkit_sources(peer: networkit.Graph, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    search = networkit.distance.SPSP(peer, sources.tolist(), targets.tolist())
    search.run()
    return np.array(search.getDistances()).ravel()


def timed(label: str, job: Callable[[], np.ndarray]) -> np.ndarray:
    start = time.perf_counter()
    distances = job()
    each = (time.perf_counter() - start) / len(distances)
    click.echo(
        f"{label:<44}{each * 1e6:>12,.2f} us a pair{1 / each:>14,.0f} a second  ({len(distances):,} pairs)"
    )
    return np.where(distances > 1e300, np.inf, distances)  # NetworKit's "no path" is the largest float


@click.command(epilog="Example: python scripts/benchmark_distance.py social --nodes 1000000")
@click.argument("name", metavar="GRAPH|social|roads")
@click.option("--nodes", default=1_000_000, show_default=True, help="The size of a generated graph.")
@click.option("--pairs", default=20_000, show_default=True, help="Random pairs to search for.")
@click.option("--sources", default=100, show_default=True, help="Sources that share 1,000 targets.")
def main(name: str, nodes: int, pairs: int, sources: int) -> None:
    """Time exact and estimated distances on a file or a generated graph, beside NetworKit."""
    rng = np.random.default_rng(1)
    graph = generate(name, nodes, rng) if name in ("social", "roads") else read_static_graph(name)
    peer, serial, exact = to_networkit(graph), ExactDistances(graph, threads=1), ExactDistances(graph)
    click.echo(f"{graph}, {thread_count()} threads\n")
    source, target = rng.integers(graph.node_count, size=(2, pairs))
    for warm_up in (serial, exact):
        warm_up.between(source[:5], target[:5])
    theirs = timed("random pairs, NetworKit, one thread", lambda: networkit_pairs(peer, source, target))
    timed("random pairs, exact, one thread", lambda: serial.between(source, target))
    np.testing.assert_allclose(timed("random pairs, exact", lambda: exact.between(source, target)), theirs)

    few, many = (
        rng.choice(graph.node_count, min(count, graph.node_count), False) for count in (sources, 1000)
    )
    source, target = np.repeat(few, len(many)), np.tile(many, len(few))
    theirs = timed("shared sources, NetworKit", lambda: networkit_sources(peer, few, many))
    truth = timed("shared sources, exact", lambda: exact.between(source, target))
    np.testing.assert_allclose(truth, theirs)

    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        DistanceEstimator().fit(graph).save(folder)
        seconds = time.perf_counter() - start
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
        model = DistanceEstimator.load(folder)
    connected = np.isfinite(truth)
    overall = errors(model.between(source, target)[connected], truth[connected])
    source, target = rng.integers(graph.node_count, size=(2, 5_000_000))
    timed("random pairs, estimated", lambda: model.between(source, target))
    click.echo(
        f"\nTraining took {seconds:.1f} s; the model holds {size / graph.node_count:.0f} bytes a node."
    )
    click.echo(f"On the shared sources' pairs, landmarks included: {overall}\n{format_report(model.report)}")


if __name__ == "__main__":
    main()
