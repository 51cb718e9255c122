"""The command, on files with the structure of Science4Cast's. The real ones are not at hand."""

import json
import pickle

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from nyears import read_graph
from nyears.graph.generate import generate_graph
from nyears.graph.time import DAY

DAYS_TO_1990 = 7305


def paper_file(graph, year, years, min_edges, count):
    """`[edges, pairs, labels, year, years, least degree, min_edges]` over all nodes, newcomers too."""
    day = graph.time // DAY - DAYS_TO_1990
    start, end = (np.datetime64(f"{y}-12-31").astype(int) - DAYS_TO_1990 for y in (year, year + years))
    nodes = graph.node_count
    keys = np.minimum(graph.source, graph.target).astype(np.int64) * nodes + np.maximum(
        graph.source, graph.target
    )
    later, events = np.unique(keys[(day >= start) & (day < end)], return_counts=True)
    rng, old = np.random.default_rng(0), np.unique(keys[day < start])
    links = np.setdiff1d(later[events >= min_edges], old, assume_unique=True)
    a, b = np.sort(rng.integers(nodes, size=(2, 4 * count)), axis=0)
    chosen = np.r_[rng.permutation(links)[:count], np.setdiff1d((a * nodes + b)[a < b], np.r_[old, links])]
    chosen = rng.permutation(chosen)
    edges = np.c_[graph.source, graph.target, day][day < start]
    return [
        edges,
        np.c_[chosen // nodes, chosen % nodes],
        np.isin(chosen, links).astype(int),
        year,
        years,
        0,
        min_edges,
    ]


def reported(result):
    return {line.split(None, 2)[2]: float(line.split()[1]) for line in result.stdout.splitlines()}


@pytest.fixture
def brief(tmp_path):
    (tmp_path / "brief.toml").write_text(
        "[training]\nsamples = 60_000\ncutoffs = 3\npairs_per_cutoff = 20_000\n"
    )
    return ["--config", tmp_path / "brief.toml"]


def test_auc_and_submission(run, tmp_path, brief):
    content = paper_file(generate_graph(500, 20_000), 2020, 3, 2, 1000)
    (tmp_path / "task.pkl").write_bytes(pickle.dumps(content))
    result = run("science4cast", tmp_path / "task.pkl", "--out", tmp_path / "submission.json", *brief)
    auc = reported(result)
    assert "2 events make a link" in result.stderr
    assert auc["all pairs"] > 0.8
    assert auc["an end with no link yet"] > 0.7
    order = np.array(json.loads((tmp_path / "submission.json").read_text()), int)
    assert roc_auc_score(content[2][order], -np.arange(len(order))) == pytest.approx(
        auc["all pairs"], abs=0.01
    )


def test_a_file_built_from_acl_concepts(run, tmp_path, brief, shared_data):
    graph = read_graph(shared_data / "temporal" / "acl-concepts.parquet").as_of("2019-12-31")
    (tmp_path / "task.pkl").write_bytes(pickle.dumps(paper_file(graph, 2016, 3, 1, 10_000)))
    auc = reported(run("science4cast", tmp_path / "task.pkl", *brief))
    assert auc["both ends linked before"] > 0.85
    assert auc["an end with no link yet"] > 0.65
