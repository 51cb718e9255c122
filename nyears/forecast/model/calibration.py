"""From a network's logits to probabilities."""

from typing import NamedTuple

import numpy as np

LEAST_SLOPE = 0.01  # near zero the graph is unpredictable; a negative slope would only be noise
LEAST_TOP_SLOPE = 0.25  # of the slope below the knee


class Calibration(NamedTuple):
    """log-odds = `curve(logit)` + bias, with a bias for no, one and two newcomers.

    Only the differences between the biases last: each snapshot that is scored sets its own level.
    """

    slope: float
    bias: tuple[float, ...]
    knee: float = 0
    bend: float = 0  # added to the slope above the knee, as the likeliest pairs are the easiest to overrate

    def curve(self, logits: np.ndarray) -> np.ndarray:
        scaled = np.float32(self.slope) * logits
        if self.bend:
            scaled += np.float32(self.bend) * np.maximum(logits - np.float32(self.knee), 0)
        return scaled


def calibrate(
    logits: np.ndarray, label: np.ndarray, offset: np.ndarray, newcomers: np.ndarray
) -> Calibration:
    """The biases, from sampled pairs. `offset` holds their sampling offsets and the log base rate."""
    common, one, two = _regress(logits + offset, label, newcomers, [])
    return Calibration(1.0, (common, common + one, common + two))


def calibrate_curve(
    logits: np.ndarray, label: np.ndarray, offset: np.ndarray, newcomers: np.ndarray
) -> Calibration:
    """As `calibrate`, with the curve too. The network must not have learned from these pairs."""
    knee = float(np.quantile(logits[label & (newcomers == 0)], 0.6))
    above, centred = np.maximum(logits - knee, 0), logits - logits.mean(dtype=np.float64)
    *_, tilt, bend = _regress(logits + offset, label, newcomers, [centred, above])
    slope = max(1 + tilt, LEAST_SLOPE)
    curved = Calibration(slope, (), knee, float(np.clip(bend, (LEAST_TOP_SLOPE - 1) * slope, 0)))
    return curved._replace(bias=calibrate(curved.curve(logits), label, offset, newcomers).bias)


def _regress(
    log_odds: np.ndarray, label: np.ndarray, newcomers: np.ndarray, terms: list[np.ndarray]
) -> list[float]:
    """Logistic regression for what to add: to all pairs, for one and for two newcomers, and by each term.

    Where links are few, a weak prior holds all but the first near 0.
    """
    inputs = np.column_stack([np.ones(len(label)), newcomers == 1, newcomers == 2, *terms])
    prior = np.array([1e-3, 0.1, 0.1, *[20] * len(terms)])
    weights = np.zeros(len(prior))
    for _ in range(100):
        chance = sigmoid(log_odds + inputs @ weights)
        curvature = (inputs.T * (chance * (1 - chance))) @ inputs + np.diag(prior)
        step = np.linalg.solve(curvature, inputs.T @ (label - chance) - prior * weights)
        weights += step / max(1, np.abs(step).max())  # a full Newton step overshoots far from the answer
        if np.abs(step).max() < 1e-9:
            break
    return weights.tolist()


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits.clip(-80, 80)))
