"""A model and a snapshot, ready to score any pair."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from nyears.common.threads import run_ranges
from nyears.forecast.calibration import Calibration, base_log_odds, sigmoid
from nyears.forecast.engines import Engine
from nyears.images.renderer import Renderer
from nyears.images.timeline import TimelineRenderer


class Scorer:
    """Pairs are given in the snapshot's numbers, in either order. No score depends on another pair."""

    def __init__(
        self, renderer: Renderer, engine: Engine, calibration: Calibration, *, fast: bool = True
    ) -> None:
        self.fast = fast  # a million pairs a second, where a large network manages thousands
        self.renderer, self.snapshot, self.engine = renderer, renderer.snapshot, engine
        self.slope = np.float32(calibration.slope)
        self.bias = np.array(calibration.bias, np.float32) + base_log_odds(self.snapshot, renderer.horizon)

    @cached_property
    def timeline(self) -> TimelineRenderer:
        """The snapshot's timeline tables, whichever layout the model reads."""
        if isinstance(self.renderer, TimelineRenderer):
            return self.renderer
        return TimelineRenderer(self.snapshot, self.renderer.horizon)

    def log_odds(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self._scores(a, b, np.asarray)

    def probability(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self._scores(a, b, sigmoid)

    def _scores(self, a: np.ndarray, b: np.ndarray, link: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        scores = self.engine(*self.renderer.order(a, b))

        def calibrate(start: int, stop: int) -> None:  # on threads, or a GPU would wait for it
            bias = self.bias.take(self.snapshot.newcomers_in(a[start:stop], b[start:stop]))
            scores[start:stop] = link(self.slope * scores[start:stop] + bias)

        run_ranges(calibrate, len(a), grain=1 << 16)
        return scores
