"""A trained network as plain arrays, run without torch, and how its outputs stand for distances."""

from typing import NamedTuple, Self

import numpy as np
from numba import njit

from nyears.distance.bounds import LOG_LOWER, LOG_UPPER, UPPER

BLOCK = 128
# Where an answer may lie, from the upper bound (0) to the lower (1), on a log scale: finest near the bounds.
LEVELS = ((1 - np.cos(np.linspace(0, np.pi, 17))) / 2).astype(np.float32)


class Network(NamedTuple):
    """Dense layers of these `widths`, with ReLU between. `weights` lists each unit's bias and weights."""

    widths: np.ndarray
    weights: np.ndarray

    @classmethod
    def of_layers(cls, layers: list[tuple[np.ndarray, np.ndarray]]) -> Self:
        """From (outputs by inputs matrix, bias) pairs."""
        widths = [layers[0][0].shape[1], *(len(bias) for _, bias in layers)]
        weights = np.concatenate([np.column_stack([bias, matrix]).ravel() for matrix, bias in layers])
        return cls(np.array(widths, np.int64), weights.astype(np.float32))

    def check(self, inputs: int, outputs: int) -> None:
        widths = self.widths
        size = ((widths[:-1] + 1) * widths[1:]).sum()
        if (widths[0], widths[-1], self.weights.shape) != (inputs, outputs, (size,)) or widths.min() < 1:
            raise ValueError("its network does not fit its settings")

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Outputs by pairs, from pairs by inputs."""
        outputs = np.empty((self.widths[-1], len(inputs)), np.float32)
        _forward(self.widths, self.weights, inputs, outputs)
        return outputs


def ordinal_targets(features: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Pairs by levels: whether the distance is nearer to the next level down than to this one."""
    span = np.maximum(features[:, LOG_UPPER] - features[:, LOG_LOWER], 1e-6)
    position = (features[:, LOG_UPPER] - np.log1p(distance)) / span
    return position[:, None] > (LEVELS[:-1] + LEVELS[1:]) / 2


def ordinal_distance(features: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """The median level, which has the least absolute error and mostly is the upper bound itself."""
    position = LEVELS[(logits > 0).sum(axis=0, dtype=np.uint8)]
    shrink = np.exp(position * (features[:, LOG_LOWER] - features[:, LOG_UPPER]))
    return features[:, UPPER] * shrink + (shrink - 1)


@njit(nogil=True, cache=True, fastmath={"contract", "nnan", "nsz"})
def _forward(widths: np.ndarray, weights: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> None:
    """Vectorised across a fixed block of pairs, so that a pair's answer does not depend on its batch."""
    values = np.zeros((widths.max(), BLOCK), np.float32)
    sums = np.zeros_like(values)
    for start in range(0, len(inputs), BLOCK):
        count = min(BLOCK, len(inputs) - start)
        for pair in range(count):
            for unit in range(widths[0]):
                values[unit, pair] = inputs[start + pair, unit]
        at = 0
        for layer in range(1, len(widths)):
            width = widths[layer - 1]
            least = np.float32(0 if layer < len(widths) - 1 else -np.inf)
            for unit in range(widths[layer]):
                for pair in range(BLOCK):
                    sums[unit, pair] = weights[at]
                at += 1
                for feed in range(0, width - 3, 4):
                    a, b, c, d = (
                        weights[at + feed],
                        weights[at + feed + 1],
                        weights[at + feed + 2],
                        weights[at + feed + 3],
                    )
                    for pair in range(BLOCK):
                        sums[unit, pair] = (
                            sums[unit, pair]
                            + a * values[feed, pair]
                            + b * values[feed + 1, pair]
                            + c * values[feed + 2, pair]
                            + d * values[feed + 3, pair]
                        )
                for feed in range(width - width % 4, width):
                    a = weights[at + feed]
                    for pair in range(BLOCK):
                        sums[unit, pair] += a * values[feed, pair]
                at += width
            for unit in range(widths[layer]):
                for pair in range(BLOCK):
                    values[unit, pair] = max(sums[unit, pair], least)
        for unit in range(widths[-1]):
            for pair in range(count):
                outputs[unit, start + pair] = values[unit, pair]
