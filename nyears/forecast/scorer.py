"""A model and a snapshot, ready to score any pair."""

import numpy as np

from nyears.forecast.calibration import Calibration, base_log_odds, sigmoid
from nyears.forecast.engines import Engine
from nyears.images.renderer import Renderer


class Scorer:
    """Pairs are given in the snapshot's numbers, in either order. No score depends on another pair."""

    def __init__(
        self, renderer: Renderer, engine: Engine, calibration: Calibration, *, fast: bool = True
    ) -> None:
        self.fast = fast  # a million pairs a second, where a large network manages thousands
        self.renderer, self.snapshot, self.engine = renderer, renderer.snapshot, engine
        self.slope = np.float32(calibration.slope)
        self.bias = np.array(calibration.bias, np.float32) + base_log_odds(self.snapshot, renderer.horizon)

    def log_odds(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        logits = self.engine(*self.renderer.order(a, b))
        return self.slope * logits + self.bias[self.snapshot.newcomers_in(a, b)]

    def probability(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return sigmoid(self.log_odds(a, b))
