"""From a network's logits to probabilities."""

from typing import NamedTuple

import numpy as np

from nyears.graph.snapshot import Snapshot


class Calibration(NamedTuple):
    """log-odds = slope * logit + base log-odds + bias, with a bias for no, one and two newcomers."""

    slope: float
    bias: tuple[float, ...]


def base_log_odds(snapshot: Snapshot, horizon: float) -> float:
    """The log of the share of pairs that first linked in the last horizon. It tracks the graph's pace."""
    first, nodes, left = snapshot.graph.links.first, snapshot.node_count, snapshot.left_count
    recent = np.count_nonzero((first >= snapshot.cutoff - horizon) & (first < snapshot.cutoff))
    return float(np.log((recent + 1) / (left * (nodes - left) if left else nodes * nodes / 2)))


def calibrate(
    logits: np.ndarray,
    label: np.ndarray,
    offset: np.ndarray,
    newcomers: np.ndarray,
    *,
    fit_slope: bool = False,
) -> Calibration:
    """Logistic regression on sampled pairs. `offset` holds their sampling offsets and the base log-odds.

    Where links are few, a weak prior holds the slope near 1 and the newcomers' biases near the others'.
    """
    centre = logits.mean(dtype=np.float64)
    inputs = np.c_[np.ones(len(label)), newcomers == 1, newcomers == 2, (logits - centre) * fit_slope]
    prior, weights = np.array([1e-3, 0.1, 0.1, 20]), np.zeros(4)
    for _ in range(100):
        chance = sigmoid(logits + offset + inputs @ weights)
        curvature = (inputs.T * (chance * (1 - chance))) @ inputs + np.diag(prior)
        step = np.linalg.solve(curvature, inputs.T @ (label - chance) - prior * weights)
        weights += step / max(1, np.abs(step).max())  # a full Newton step overshoots far from the answer
        if np.abs(step).max() < 1e-9:
            break
    common, one, two, tilt = weights
    return Calibration(
        float(1 + tilt), tuple(float(common - tilt * centre + extra) for extra in (0, one, two))
    )


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits.clip(-80, 80)))
