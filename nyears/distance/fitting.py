"""From a graph to a predictor and its test figures."""

from typing import Any

import numpy as np

from nyears.common.errors import NYearsError
from nyears.distance.bounds import LOWER, UPPER, describe_pairs
from nyears.distance.config import DistanceConfig
from nyears.distance.graph import StaticGraph
from nyears.distance.landmarks import Landmarks, build_landmarks
from nyears.distance.network import Network, ordinal_targets
from nyears.distance.predictor import Predictor
from nyears.distance.report import EXACT_WITHIN, build_report
from nyears.distance.samples import (
    MOST_SOURCES,
    Samples,
    balanced,
    pick_sources,
    sample_pairs,
    strata_of,
    stratified_split,
)

NEAR_SHARE = 0.1
TEST_PAIRS = 100_000
FEWEST_PAIRS = 20


def fit_predictor(
    graph: StaticGraph, vectors: np.ndarray | None, config: DistanceConfig, device: str
) -> tuple[Predictor, dict[str, Any] | None]:
    """The predictor, and its errors on pairs of nodes that were neither landmarks nor training sources."""
    rng, unit = np.random.default_rng(config.seed), _typical_length(graph)
    landmarks, is_landmark = build_landmarks(graph, config.landmarks, unit, rng)
    shortest_link = float(graph.rows.lengths.min()) if graph.weighted else 1.0
    predictor = Predictor(
        config, graph.component, unit, graph.scale, graph.whole, shortest_link, vectors=vectors
    )
    if config.bounds:
        predictor.landmarks = landmarks
        # The bounds are already exact from a landmark, so the network must learn from other nodes.
        sources, near_share = pick_sources(graph, ~is_landmark, rng), NEAR_SHARE
    else:
        # Every component has landmarks, and there may be very many small ones.
        sources, near_share = np.flatnonzero(is_landmark), 0
        sizes = np.bincount(graph.component)[graph.component[sources]]
        sources = sources[np.argsort(-sizes, kind="stable")[: max(MOST_SOURCES, config.landmarks.count)]]
    samples = sample_pairs(graph, sources, np.ones_like(is_landmark), config.training.pairs, rng, near_share)
    inputs = predictor.inputs(samples.low, samples.high)
    predictor.network = _learn(inputs, samples.distance / unit, config, device, rng)

    unseen = ~is_landmark
    unseen[sources] = False
    test = sample_pairs(graph, pick_sources(graph, unseen, rng), unseen, TEST_PAIRS, rng)
    if not len(test.distance) or not len(samples.distance):
        return predictor, None
    answers = {"model": predictor.estimate(test.low, test.high)}
    baselines = _baselines(predictor, landmarks, inputs, samples.distance / unit, test)
    answers |= {name: predictor.in_user_units(answer) for name, answer in baselines.items()}
    return predictor, build_report(answers, test.distance / graph.scale)


def _typical_length(graph: StaticGraph) -> float:
    """A power of two near the median link, so that dividing by it loses nothing."""
    positive = graph.rows.lengths[graph.rows.lengths > 0]
    if not len(positive):
        return 1.0
    unit = float(2 ** np.floor(np.log2(np.median(positive))))
    if positive.sum() / 1e15 > unit * graph.node_count:
        raise NYearsError(
            "the weights span too many orders of magnitude to estimate; "
            "remove the links whose weight stands for 'impassable', or use exact distances"
        )
    return unit


def _learn(
    inputs: np.ndarray, distance: np.ndarray, config: DistanceConfig, device: str, rng: np.random.Generator
) -> Network | None:
    if config.bounds:
        if np.count_nonzero(inputs[:, UPPER] > distance * (1 + EXACT_WITHIN)) < FEWEST_PAIRS:
            return None
        unsettled = inputs[:, LOWER] < inputs[:, UPPER]
        inputs, distance = inputs[unsettled], distance[unsettled]
    strata = strata_of(distance)
    train, valid = stratified_split(strata, config.training.validation, rng)
    if config.training.balance and len(train):
        train = balanced(train, strata, rng)
    if len(train) < 2 or not len(valid):
        raise NYearsError(
            "the graph has too few connected pairs for this config; use the default or exact distances"
        )
    from nyears.distance.training import train_network

    targets = ordinal_targets(inputs, distance) if config.network.loss == "ordinal" else distance[:, None]
    return train_network(inputs, targets, train, valid, config, device)


def _baselines(
    predictor: Predictor, landmarks: Landmarks, inputs: np.ndarray, distance: np.ndarray, test: Samples
) -> dict[str, np.ndarray]:
    """Simpler answers to the test pairs, from the same training pairs and inputs."""
    strata = strata_of(distance)
    commonest = np.median(distance[strata == np.bincount(strata).argmax()])
    some = slice(None, None, len(inputs) // 100_000 + 1)
    centre = inputs[some].mean(axis=0, dtype=np.float64)
    slopes = np.linalg.lstsq(inputs[some] - centre, distance[some] - distance[some].mean(), rcond=1e-7)[0]
    bounds = describe_pairs(landmarks, test.low, test.high)
    return {
        "commonest answer": np.full(len(bounds), commonest),
        "linear regression": (predictor.inputs(test.low, test.high) - centre) @ slopes
        + distance[some].mean(),
        "landmark upper bound": bounds[:, UPPER],
        "landmark lower bound": bounds[:, LOWER],
    }
