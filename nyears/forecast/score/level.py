"""The level of the probabilities: a snapshot's unlinked pairs must add up to the links expected of it."""

from collections.abc import Callable

import numpy as np

from nyears.forecast.model.calibration import sigmoid
from nyears.forecast.sampling import PairSampler
from nyears.images.renderer import Renderer


def fit_level(
    renderer: Renderer, logits: Callable[[np.ndarray, np.ndarray], np.ndarray], links: float, size: int
) -> float:
    """What to add to `logits` so that the unlinked pairs' probabilities sum to `links`."""
    a, b, weight = weighted_pairs(renderer, size, np.random.default_rng(0))
    if not len(a):
        return 0.0
    scores = logits(a, b).astype(np.float64)
    low, high = -60 - scores.max(), 60 - scores.min()
    for _ in range(32):
        level = (low + high) / 2
        low, high = (level, high) if weight @ sigmoid(scores + level) < links else (low, level)
    return float(level)


def weighted_pairs(
    renderer: Renderer, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Up to `size` unlinked pairs of known nodes, and how many of them all each stands for."""
    snapshot = renderer.snapshot
    count, split = snapshot.node_count, snapshot.left_count
    if snapshot.possible_pairs <= size:
        a, b = np.divmod(np.arange(split * count), count) if split else np.triu_indices(count, 1)
        kept = (b >= (split or 0)) & ~snapshot.linked(a, b)
        return a[kept].astype(np.int32), b[kept].astype(np.int32), np.ones(np.count_nonzero(kept))
    sampler = PairSampler(snapshot, renderer, size)
    drawn = sampler.draw(rng)
    a, b = snapshot.number(drawn)
    kept = (a != b) & ~snapshot.linked(a, b)
    weight = 1 / sampler.density(*drawn[:, kept])
    return a[kept], b[kept], weight * (snapshot.unlinked_pairs / (weight.sum() or 1))
