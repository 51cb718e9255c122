"""Rebuild the bundled model from generated graphs, NBER's co-authors and the ACL graphs from 2016 on."""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import pyarrow as pa

from nyears import Forecaster, NYearsError, TemporalGraph, read_graph
from nyears.common.progress import progress
from nyears.common.threads import using_threads
from nyears.forecast.model.calibration import Calibration
from nyears.forecast.model.config import ForecastConfig
from nyears.forecast.model.weights import Weights
from nyears.forecast.train.examples import Examples, Pool
from nyears.forecast.train.learner import train_network
from nyears.forecast.train.training import calibrate_on, draw_history
from nyears.graph.generate import Process, generate_graph
from nyears.graph.time import cutoff_after, period_start

# Only what is under CC0 or CC BY, and nothing after the cutoff of the graph's benchmark task.
REAL = {
    "nber-coauthors": ("1900", "2018", ("1y", "3y", "5y")),
    "acl-coauthors": ("2015", "2021", ("1y", "2y")),
    "acl-concepts": ("2015", "2021", ("1y", "2y")),
}
# For the benchmarks: the two ACL graphs come from the same papers, so they are left out together.
HELD_OUT = ("acl", "nber")


def real_windows(data: Path, name: str, seed: int) -> Iterator[Examples]:
    after, until, horizons = REAL[name]
    graph = read_graph(data / "temporal" / f"{name}.parquet").as_of(until)
    kept = graph.time >= cutoff_after(after)
    graph = TemporalGraph(graph.names, graph.source[kept], graph.target[kept], graph.time[kept])
    for horizon in horizons:
        yield from _windows(graph, horizon, {"cutoffs": 6, "pairs_per_cutoff": 15_000}, seed)


def generated_windows(rng: np.random.Generator) -> list[Examples]:
    """From one graph of a random kind: sparse or dense, teams or pairs, of one side or two."""

    def spread(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    # Subjects that share a document come in large groups and last; people work in small ones and leave.
    subjects = rng.random() < 0.35
    repeat, closure, local, _ = rng.dirichlet([0.3, 0.3, 2, 2] if subjects else [1, 1, 2, 1])
    process = Process(
        growth=rng.uniform(-0.5, 4),
        group_size=spread(3, 25) if subjects else float(rng.choice([2, 2 + spread(0.2, 3)], p=[0.4, 0.6])),
        inequality=rng.uniform(0.5, 1.8),
        lifetime=spread(0.5, 10) if subjects else spread(0.02, 3),
        fading=rng.uniform(0, 0.4 if subjects else 1),
        drift=spread(0.03, 0.3),
        attachment=rng.uniform(0, 0.3 if subjects else 0.5),
        repeat=repeat,
        closure=closure,
        local=local,
        reach=spread(0.001, 0.1),
        hub_pull=rng.uniform(0.8, 1.1 if subjects else 1.4),
    )
    nodes, years, seed = int(spread(800, 25_000)), int(rng.integers(3, 16)), int(rng.integers(1 << 30))
    events = min(
        nodes * (spread(30, 300) if subjects else spread(3, 100)), 1_500_000 if subjects else 400_000
    )
    graph = generate_graph(nodes, int(events), years=years, seed=seed, process=process)
    dated_by = rng.choice(["day", "month", "year"], p=[0.6, 0.3, 0.1])
    graph = TemporalGraph(graph.names, graph.source, graph.target, period_start(graph.time, dated_by))
    if rng.random() < 0.12:
        graph = _two_sided(graph)
    return _windows(graph, "1y", {"cutoffs": 2, "pairs_per_cutoff": 8000}, seed)


def _two_sided(graph: TemporalGraph) -> TemporalGraph:
    names, count = pa.concat_arrays([graph.names] * 2), graph.node_count
    return TemporalGraph(names, graph.source, graph.target + count, graph.time, left_count=count)


def _windows(graph: TemporalGraph, horizon: str, training: dict[str, int], seed: int) -> list[Examples]:
    config = ForecastConfig.build(horizon=horizon, training=training, seed=seed)
    try:
        return draw_history(graph, config, validate=False).windows
    except NYearsError:  # a generated graph may have stopped making new links
        return []


def train_and_save(windows: list[Examples], samples: int, model: Forecaster, out: Path) -> None:
    network = train_network(Pool(windows, model.device), samples, model.config)
    biases = [calibrate_on(network, [window], model.config, model.device).bias for window in windows[::8]]
    calibration = Calibration(1.0, tuple(np.median(biases, axis=0).tolist()))
    model.weights = Weights(model.config, windows[0].shape, network.arrays(), calibration, graph=None)
    model.save(out)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=Path, default="nyears/forecast/score/pretrained/model", show_default=True)
@click.option("--held-out", type=Path, help="Also save, in this folder, models that lack each real source.")
@click.option("--graphs", default=150, show_default=True, help="How many to generate.")
@click.option("--samples", default=3_000_000, show_default=True)
@click.option("--threads", type=int)
def main(
    data: Path, out: Path, held_out: Path | None, graphs: int, samples: int, threads: int | None
) -> None:
    model, rng = Forecaster(training={"samples": samples, "batch_size": 1024}), np.random.default_rng(0)
    with using_threads(threads):
        generated = [
            window for _ in progress("Generating", range(graphs)) for window in generated_windows(rng)
        ]
        real = {name: list(real_windows(data, name, model.config.seed)) for name in REAL}
        folders = {"nothing": out} | ({source: held_out / source for source in HELD_OUT} if held_out else {})
        for left_out, folder in folders.items():
            kept = [window for name in REAL if not name.startswith(left_out) for window in real[name]]
            folder.parent.mkdir(exist_ok=True)
            train_and_save(generated + kept, samples, model, folder)


if __name__ == "__main__":
    main()
