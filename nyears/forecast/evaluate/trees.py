"""The rival: scikit-learn's boosted trees, given the image's legends and the network's own training pairs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from sklearn._loss.loss import HalfBinomialLoss
from sklearn.ensemble import HistGradientBoostingClassifier

from nyears.forecast.model.calibration import Calibration, calibrate
from nyears.forecast.score.scorer import Scorer
from nyears.forecast.train.examples import Examples
from nyears.images.between import PAIR_LEGEND, PAIR_PLANES
from nyears.images.ends import END_LEGEND, END_PLANES
from nyears.images.timeline import TimelineRenderer

MOST_ROWS = 400_000
ROWS_AT_ONCE = 1 << 12


class _OffsetLoss(HalfBinomialLoss):
    """Log loss with each row's sampling offset added to its logit. The estimator has no option for that."""

    def __init__(self, offset: np.ndarray) -> None:
        super().__init__()
        self.offset = offset

    def fit_intercept_only(self, y_true: np.ndarray, sample_weight: Any = None) -> np.float64:
        zeros = np.zeros(len(y_true))
        return np.float64(calibrate(zeros, y_true, self.offset, zeros).bias[0])

    def gradient_hessian(self, y_true: np.ndarray, raw_prediction: np.ndarray, **outputs: Any) -> Any:
        shifted = raw_prediction + self.offset.reshape(raw_prediction.shape)
        return super().gradient_hessian(y_true, shifted, **outputs)


@dataclass
class Trees:
    booster: HistGradientBoostingClassifier
    calibration: Calibration

    def scorer(self, renderer: TimelineRenderer, min_events: int = 1) -> Scorer:
        """The trees in the network's place, for anything that takes a `Scorer`."""

        def logits(first: np.ndarray, second: np.ndarray) -> np.ndarray:
            out = np.empty(len(first), np.float32)
            for start in range(0, len(first), ROWS_AT_ONCE):
                rows = slice(start, start + ROWS_AT_ONCE)
                out[rows] = self.booster.decision_function(_features(renderer, first[rows], second[rows]))
            return out

        return Scorer(renderer, logits, self.calibration, min_events=min_events)


def fit_trees(windows: list[Examples], seed: int = 0) -> Trees:
    """Learn from timeline examples, as `draw_history` gives them. The probabilities are true ones."""
    rng = np.random.default_rng(seed)
    share = MOST_ROWS / sum(map(len, windows))
    rows = [np.flatnonzero(rng.random(len(window)) < share) for window in windows]
    features, label, offset = map(np.concatenate, zip(*map(_sample, windows, rows), strict=True))
    # Windows overlap, so a few links seen many times would let large trees recite single nodes.
    links = max(window.link_count for window in windows)
    booster = HistGradientBoostingClassifier(
        _OffsetLoss(offset),
        learning_rate=0.07,
        max_iter=int(np.clip(6 * np.sqrt(links), 80, 200)),
        max_leaf_nodes=int(np.clip(np.sqrt(links) / 4, 6, 31)),
        min_samples_leaf=50,
        l2_regularization=20,
        max_features=0.25,
        max_bins=127,
        early_stopping=False,
        random_state=seed,
    ).fit(features, label)

    latest = max(windows, key=lambda window: round(window.share_of_horizon, 1))
    features, label, offset = _sample(latest, np.arange(len(latest)))
    return Trees(booster, calibrate(booster.decision_function(features), label, offset, latest.newcomers))


def _sample(window: Examples, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features, labels and offsets."""
    ends = len(END_PLANES)
    features = []
    for part in torch.from_numpy(rows).split(ROWS_AT_ONCE) if len(rows) else ():
        planes = window.draw(part).flatten(2).numpy()
        first, second = (planes[:, end * ends - 1, : len(END_LEGEND)] for end in (1, 2))
        features.append(np.hstack([first, second, _pair_legend(planes[:, 2 * ends :])]))
    nothing = np.empty((0, 2 * len(END_LEGEND) + len(PAIR_LEGEND)), np.float32)
    offset = window.offset[rows]
    return np.vstack([nothing, *features]), window.label[rows], offset.astype(np.float64)


def _features(renderer: TimelineRenderer, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    between = np.empty((len(first), len(PAIR_LEGEND)), np.float32)
    renderer.map_pairs(first, second, lambda planes, *_: _pair_legend(planes), between)
    features = np.hstack([renderer.ends.legend[first], renderer.ends.legend[second], between])
    # Examples are stored in half precision, and a split may fall between a value and its rounding.
    return features.astype(np.float16).astype(np.float64)


def _pair_legend(planes: np.ndarray) -> np.ndarray:
    return planes[:, len(PAIR_PLANES) - 1, : len(PAIR_LEGEND)]
