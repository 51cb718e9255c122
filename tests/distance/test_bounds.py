import numpy as np
import pytest

from nyears.distance.bounds import LOWER, UPPER, describe_pairs
from nyears.distance.clusters import build_clusters
from nyears.distance.config import LandmarkSettings
from nyears.distance.hubs import build_hubs
from nyears.distance.landmarks import build_landmarks
from tests.distance.graphs import WEIGHTS, graph_of, grid, random_graph


def bounds_of(graph, truth, **settings):
    landmarks, _ = build_landmarks(graph, LandmarkSettings(**settings), 1.0, np.random.default_rng(0))
    low, high = np.array(np.nonzero(np.triu(np.isfinite(truth), 1)), np.int32)
    features = describe_pairs(landmarks, low, high)
    assert np.isfinite(features).all()
    return landmarks, features[:, LOWER] / graph.scale, truth[low, high], features[:, UPPER] / graph.scale


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("bytes_per_node", [0, 160, 980])
def test_bounds_hold(weights, bytes_per_node):
    for graph, truth in [grid(14, weights), *(random_graph(seed, weights) for seed in range(8))]:
        _, lower, distance, upper = bounds_of(graph, truth, count=2, bytes_per_node=bytes_per_node)
        rounding = 1e-6 * distance.max()
        assert (lower <= distance + rounding).all()
        assert (distance <= upper + rounding).all()


def test_bounds_hold_on_a_tail_too_long_for_a_clusters_byte():
    leaves, tail = 9000, 300
    source, target = np.append(np.arange(tail), np.full(leaves, tail)), np.arange(1, tail + leaves + 1)
    graph = graph_of(tail + leaves + 1, source, target)
    landmarks, _ = build_landmarks(graph, LandmarkSettings(count=1), 1.0, np.random.default_rng(0))
    assert landmarks.clusters.depth.max() == 255
    high = np.arange(1, graph.node_count, dtype=np.int32)
    features, distance = describe_pairs(landmarks, np.zeros_like(high), high), np.minimum(high, tail + 1)
    assert (features[:, LOWER] <= distance).all()
    assert (distance <= features[:, UPPER]).all()


@pytest.mark.parametrize("seed", range(5))
def test_clusters_give_the_best_route_through_any_member(seed):
    graph, truth = random_graph(seed, node_count=150, degree=6)
    clusters, is_member = build_clusters(graph, 3, np.bincount(graph.component) // 2)
    plain = bounds_of(graph, truth, count=1, bytes_per_node=0)[0]
    far_away = plain._replace(direct=np.full_like(plain.direct, 1000), clusters=clusters)
    low, high = np.array(np.nonzero(np.triu(np.isfinite(truth), 1)), np.int32)
    best = (truth[low][:, is_member] + truth[high][:, is_member]).min(axis=1)
    np.testing.assert_array_equal(describe_pairs(far_away, low, high)[:, UPPER], best)


def test_hubs_store_true_distances_within_their_room():
    graph, truth = grid(14, "whole")
    hubs, is_hub = build_hubs(graph, 200, 50, 1.0, np.random.default_rng(0))
    assert is_hub.sum() == 50
    table = np.full((graph.node_count, 50), np.inf)
    table[np.repeat(np.arange(graph.node_count), np.diff(hubs.starts)), hubs.number] = hubs.distance
    through_any_hub = (truth[:, None, is_hub] + truth[None, :, is_hub]).min(axis=2)
    np.testing.assert_array_equal((table[:, None] + table[None]).min(axis=2), through_any_hub)
    assert np.diff(build_hubs(graph, 5, 50, 1.0, np.random.default_rng(0))[0].starts).max() == 5
