import numpy as np
import pyarrow as pa
import pytest

from nyears.common.errors import NYearsError
from nyears.distance import Embeddings, Node2VecSettings, StaticGraph, node2vec
from nyears.distance.embeddings import combine
from tests.distance.graphs import graph_of


def test_node2vec_puts_a_clique_together():
    pytest.importorskip("gensim")
    source, target = np.triu_indices(10, 1)
    graph = graph_of(21, [*source, *(source + 10), 0], [*target, *(target + 10), 10])
    vectors = node2vec(graph, Node2VecSettings(dimensions=8, walk_length=20, walk_count=100)).vectors[:20]
    apart = np.linalg.norm(vectors[:, None] - vectors, axis=2)
    assert max(apart[1:10, 1:10].max(), apart[11:, 11:].max()) < apart[1:10, 11:].min()


def test_awkward_names_survive_word2vec_text(tmp_path):
    names = pa.array(["#1", "007", "a b", "a%20b", "naïve\u00a0x", '"q"'])
    graph = StaticGraph.from_links(names, np.arange(5), np.arange(1, 6))
    vectors = np.random.default_rng(0).normal(size=(6, 3)).astype(np.float32)
    Embeddings(names[::-1], vectors[::-1]).save(tmp_path / "nodes.emd")
    np.testing.assert_array_equal(Embeddings.load(tmp_path / "nodes.emd", graph).of_nodes(graph), vectors)
    keyed = pytest.importorskip("gensim.models").KeyedVectors.load_word2vec_format(tmp_path / "nodes.emd")
    np.testing.assert_array_equal(keyed["a%20b"], vectors[2])


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "not word2vec text"),
        ("2 2\n00000 1 2\n00001 1\n", "not word2vec text"),
        ("3 1\n00000 1\n00001 1\n", "announces 3"),
        ("1 1\n00000 1\n", "lack 1 of the graph's nodes, such as '00001'"),
        ("2 1\n00000 1\n00001 nan\n", "finite"),
    ],
)
def test_bad_files_are_refused(tmp_path, text, problem):
    (tmp_path / "nodes.emd").write_text(text)
    graph = graph_of(2, [0], [1])
    with pytest.raises(NYearsError, match=problem):
        Embeddings.load(tmp_path / "nodes.emd", graph).of_nodes(graph)


@pytest.mark.parametrize(
    ("operator", "expected"),
    [("average", [2, 1]), ("hadamard", [3, -8]), ("difference", [2, 6]), ("concatenation", [1, 4, 3, -2])],
)
def test_operators(operator, expected):
    assert combine(np.array([[1, 4]]), np.array([[3, -2]]), operator).tolist() == [expected]
