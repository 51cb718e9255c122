import pickle
from pathlib import Path

import numpy as np
import pytest

from nyears import NYearsError
from nyears.io import UnknownNames, iter_pairs, read_graph, read_science4cast

# Day 9129 is 2014-12-30, the last of the 2014 snapshot.
EDGES = np.array([[0, 1, 0], [0, 1, 400], [2, 2, 500], [1, 2, 9129], [0, 2, 9130]])
PAIRS, LABELS = np.array([[0, 2], [1, 64_718]]), np.array([1, 0])
EVENTS = [("0", "1", "1990-01-01"), ("0", "1", "1991-02-05"), ("1", "2", "2014-12-30")]


@pytest.mark.parametrize("protocol", [0, 2, 3, 4, 5])
def test_competition_file_as_graph_and_pairs(protocol, file, events):
    path = file(pickle.dumps((np.asfortranarray(EDGES), PAIRS.astype(">i4"), 2014, 3), protocol), "a.pkl")
    assert events(path) == EVENTS
    (batch,) = iter_pairs(path)
    assert batch.table.to_pydict() == {"source": [0, 1], "target": [2, 64_718]}
    assert batch.target.to_pylist() == ["2", "64718"]


def test_numpy_1_file_with_its_solution(file):
    content = pickle.dumps((EDGES, PAIRS, 2014, 3), 3).replace(b"numpy._core", b"numpy.core")
    assert b"numpy.core.multiarray" in content
    path = file(content, "a.pkl")
    assert read_science4cast(path).labels is None
    task = read_science4cast(path, file(pickle.dumps(LABELS.astype(float)), "solution.pkl"))
    assert (task.labels.tolist(), task.as_of, task.years, task.min_edges) == ([1, 0], "2014-12-30", 3, 1)
    with pytest.raises(NYearsError, match="each of 2 pairs"):
        read_science4cast(path, file(pickle.dumps([1, 0, 1]), "solution.pkl"))


def test_paper_file_of_lists_and_scalars(file, events):
    path = file(
        pickle.dumps([list(EDGES), PAIRS.tolist(), list(LABELS == 1), np.int64(2014), 5, 25, 3]), "a.pkl"
    )
    task = read_science4cast(path)
    assert events(task.graph) == events(path) == EVENTS
    assert (task.labels.tolist(), task.years, task.min_degree, task.min_edges) == ([1, 0], 5, 25, 3)
    assert next(iter(iter_pairs(path))).table["label"].to_pylist() == [1, 0]


def test_a_file_built_from_a_real_graph(file, shared_data):
    graph = read_graph(shared_data / "temporal/acl-concepts.parquet").as_of("2014-12-30")
    days = (graph.time - np.datetime64("1990-01-01", "s").astype(int)) // 86_400
    pairs = np.random.default_rng(0).integers(2 * graph.node_count, size=(100_000, 2))
    edges = np.stack([graph.source, graph.target, days], axis=1)
    path = file(pickle.dumps([edges, pairs, pairs[:, 0] % 2, 2014, 3, 0, 1]), "a.pkl")
    read, unknown = read_science4cast(path).graph, UnknownNames()
    assert (read.node_count, read.pair_count, read.last) == (graph.node_count, graph.pair_count, graph.last)
    for batch in iter_pairs(path):
        for end in (batch.source, batch.target):
            unknown.add(end, read.find(end))
    unknown.report()  # three pairs in four have a newcomer, which is no error
    assert unknown.unknown == np.count_nonzero(pairs >= graph.node_count)


def test_bare_edges(file):
    assert read_graph(file(pickle.dumps(EDGES.tolist()), "a.pkl")).event_count == 4


def test_a_pickle_that_names_a_function_runs_nothing(file, tmp_path):
    class Call:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(NYearsError, match=r"names 'pathlib.*touch'"):
        read_graph(file(pickle.dumps((Call(), PAIRS, 2014, 3)), "a.pkl"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "content",
    [
        pickle.dumps((EDGES, PAIRS, 2014, 3))[:-40],
        pickle.dumps({"edges": EDGES}),
        pickle.dumps(LABELS),
        pickle.dumps((PAIRS, EDGES, 2014, 3)),
        pickle.dumps(np.zeros(3, [("a", object)])),
        b"",
    ],
)
def test_other_pickles_are_refused(content, file):
    with pytest.raises(NYearsError):
        read_graph(file(content, "a.pkl"))
