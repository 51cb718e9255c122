"""ROC AUC on the fixed tasks. Each job runs on one thread, so that jobs can run side by side."""

import logging
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow.parquet as pq
from sklearn.metrics import roc_auc_score

from benchmarking.rivals import Blinkered, DenseNetwork
from benchmarking.tasks import Task, kept, markdown
from nyears import Forecaster, TemporalGraph, read_graph
from nyears.common.threads import using_threads
from nyears.forecast.evaluate.trees import fit_trees
from nyears.forecast.model.torch_engines import PlainEngine
from nyears.forecast.score.scorer import Scorer
from nyears.forecast.train.examples import Pool
from nyears.forecast.train.learner import train_network
from nyears.forecast.train.training import History, calibrate_on, draw_history, sample_count
from nyears.forecast.train.validation import POPULATIONS
from nyears.graph.paths import HEURISTICS
from nyears.graph.snapshot import Snapshot
from nyears.graph.windows import whole_periods
from nyears.images.timeline import TimelineRenderer
from nyears.io import as_names

SEEDED = ("default", "dense network on the legend", "boosted trees on the legend")
UNTRAINED = ("pretrained", *HEURISTICS)
WITHOUT = {
    "without activity": ("activity",),
    "without new links": ("new links",),
    "without last contact": ("last contact",),
    "without rising neighbours": ("rising neighbours",),
    "without all four (no CNN)": ("activity", "new links", "last contact", "rising neighbours"),
    "without shared": ("shared",),
    "without reach": ("reach",),
    "without the ends' legends": ("end: legend",),
    "without the pair's legend": ("pair: legend",),
}


class Job(NamedTuple):
    task: Task
    seed: int
    methods: tuple[str, ...]


def run_job(job: Job, results: Path, held_out: Path | None, device: str) -> dict[str, Any]:
    logging.getLogger("nyears").setLevel("WARNING")
    with using_threads(1):
        bench = _Bench(job.task, job.seed, held_out, device)
        return {
            method: kept(
                results / f"{job.task.name}, {method}, {job.seed}.json", partial(bench.measure, method)
            )
            for method in job.methods
        }


class _Bench:
    """One task and seed. The rivals share one drawing of the training pairs."""

    def __init__(self, task: Task, seed: int, held_out: Path | None, device: str) -> None:
        self.task, self.held_out = task, held_out
        self.settings: dict[str, Any] = {"horizon": f"{task.days}d", "seed": seed, "device": device}
        self.model = Forecaster(**self.settings)
        self.whole: TemporalGraph = read_graph(task.graph)
        self.graph = self.whole.as_of(task.as_of)
        self.history: Callable[[], History] = cache(
            partial(draw_history, self.graph, self.model.config, validate=False)
        )

    def measure(self, method: str) -> dict[str, float]:
        table = pq.read_table(self.task.pairs)
        a, b = (self.graph.find(as_names(table[end])) for end in ("source", "target"))
        snapshot = Snapshot(self.graph)
        a, b, began = snapshot.number(a), snapshot.number(b), time.process_time()
        scorer = None if method in HEURISTICS else self._scorer(method)
        trained = time.process_time()
        scores = scorer.log_odds(a, b) if scorer else HEURISTICS[method](snapshot, a, b)
        result = {"seconds": trained - began, "pairs a second": len(a) / (time.process_time() - trained)}
        label, population = table["label"].to_numpy(), table["population"].to_numpy()
        result |= {
            name: roc_auc_score(label[population == name], scores[population == name]) for name in POPULATIONS
        }
        return result

    def _scorer(self, method: str) -> Scorer:
        model, config = self.model, self.model.config
        if method == "default":
            return model.fit(self.graph, validate=False).scorer(self.graph)
        if method == "original":
            return Forecaster("original", **self.settings).fit(self.graph, validate=False).scorer(self.graph)
        if method == "pretrained":
            model = Forecaster.pretrained(horizon=config.horizon, device=config.device)
            source = self.task.name.split("-")[0]
            if source in ("acl", "nber"):
                assert self.held_out is not None
                model.weights = Forecaster.load(self.held_out / source).weights
            return model.scorer(self.graph)
        windows = self.history().windows
        renderer = TimelineRenderer(Snapshot(self.graph), whole_periods(self.graph, config.horizon_seconds))
        if method.startswith("boosted"):
            return fit_trees(windows, config.seed).scorer(renderer)
        network = train_network(
            Pool(windows, model.device),
            sample_count(windows, config),
            config,
            build=lambda *_: Blinkered(WITHOUT[method]) if method in WITHOUT else DenseNetwork(),
        )
        return Scorer(
            renderer,
            PlainEngine(renderer, network, model.device),
            calibrate_on(network, windows, config, model.device),
        )


Results = dict[str, dict[str, list[dict[str, float]]]]  # by method, then task, then seed


def _mean(runs: list[dict[str, float]], key: str) -> float:
    return float(np.mean([run[key] for run in runs]))


def _cuts(task: Task, runs: list[dict[str, float]]) -> list[float]:
    return [1 - (1 - _mean(runs, name)) / (1 - task.peer_auc[name]) for name in POPULATIONS]


def _both(values: Any, style: str) -> str:
    return " / ".join(format(value, style) for value in values)


def tables(tasks: list[Task], results: Results) -> list[str]:
    names = [task.name for task in tasks]

    def cells(method: str, cell: Callable[[Task, list[dict[str, float]]], str]) -> list[str]:
        return [
            cell(task, results[method][task.name]) if task.name in results[method] else "" for task in tasks
        ]

    def mean_cut(method: str) -> str:
        if len(results[method]) < len(tasks):
            return ""
        return _both(np.mean([_cuts(task, results[method][task.name]) for task in tasks], axis=0), ".1%")

    def cut_rows(methods: list[str]) -> list[list[str]]:
        return [
            [m, *cells(m, lambda task, runs: _both(_cuts(task, runs), ".1%")), mean_cut(m)] for m in methods
        ]

    compared = [method for method in results if method not in WITHOUT]
    auc = [
        [m, *cells(m, lambda _, runs: _both([_mean(runs, name) for name in POPULATIONS], ".4f"))]
        for m in compared
    ]
    peer = ["peer", *(_both(task.peer_auc.values(), ".4f") for task in tasks)]
    costs = [
        [m, *cells(m, lambda _, runs: f"{_mean(runs, 'seconds'):.0f} / {_mean(runs, 'pairs a second'):,.0f}")]
        for m in compared
    ]
    learned = [method for method in compared if method not in HEURISTICS]
    output = [
        markdown("ROC AUC, uniform / near", ["", *names], [peer, *auc]),
        markdown("Error cut against the peer, uniform / near", ["", *names, "mean"], cut_rows(learned)),
        markdown("One thread: CPU seconds to train and prepare / pairs a second", ["", *names], costs),
    ]
    if planes := [method for method in results if method in WITHOUT]:
        output.append(
            markdown("Error cut, retrained with planes blank", ["", *names, "mean"], cut_rows(planes))
        )
    return output
