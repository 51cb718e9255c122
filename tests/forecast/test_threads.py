"""Threads that share one forecaster."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

from nyears import Forecaster
from nyears.graph.generate import generate_graph


def test_a_call_that_another_overtakes_keeps_its_own_graph(model_folder, small_graph, monkeypatch):
    model, other = Forecaster.load(model_folder, device="cpu"), generate_graph(100, 2000, seed=5)
    threads = model._threads

    @contextmanager
    def overtaken():
        with threads():
            yield
        monkeypatch.undo()
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(model.scorer, other).result().snapshot.node_count == other.node_count

    monkeypatch.setattr(model, "_threads", overtaken)
    assert model.scorer(small_graph).snapshot.node_count == small_graph.node_count != other.node_count


def test_threads_get_the_answers_that_they_would_get_alone(model_folder, small_graph):
    pairs = np.random.default_rng(0).choice(small_graph.names.to_pylist(), (3000, 2))

    def ask(model, as_of):
        scored, found = model.score(small_graph, pairs, as_of=as_of), model.discover(small_graph, as_of=as_of)
        return np.r_[scored.probability, found.probability]

    days = ["2022-06-30", "2023-06-30", None]
    alone = [ask(Forecaster.load(model_folder, device="cpu"), day) for day in days]
    shared = Forecaster.load(model_folder, device="cpu")
    with ThreadPoolExecutor(6) as pool:
        np.testing.assert_allclose(list(pool.map(ask, [shared] * 12, days * 4)), alone * 4, rtol=1e-4)
