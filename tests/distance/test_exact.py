import numpy as np
import pytest

from nyears.common.errors import NYearsError
from nyears.distance import ExactDistances
from tests.distance.graphs import WEIGHTS, all_pairs, graph_of, grid, random_graph


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("threads", [1, 3])
def test_equals_scipy(weights, threads):
    tolerance = 0 if weights in ("hops", "whole") else 1e-13
    for seed, (graph, truth) in enumerate(
        [grid(12, weights), *(random_graph(seed, weights) for seed in range(25))]
    ):
        exact = ExactDistances(graph, threads=threads)
        # Pairs that share sources get whole searches; a pair on its own is searched from both ends.
        np.testing.assert_allclose(all_pairs(exact), truth, rtol=tolerance)
        source, target = np.random.default_rng(seed).integers(graph.node_count, size=(2, 40))
        unlimited = ExactDistances(graph)
        alone = [unlimited.between([one], [two])[0] for one, two in zip(source, target, strict=True)]
        np.testing.assert_allclose(alone, truth[source, target], rtol=tolerance)


def test_no_pairs():
    assert ExactDistances(graph_of(2, [0], [1])).between([], []).shape == (0,)


@pytest.mark.parametrize("target", [[2], [-1], [0.5], [0, 1]])
def test_bad_node_numbers_are_refused(target):
    with pytest.raises(NYearsError):
        ExactDistances(graph_of(2, [0], [1])).between([0], target)
