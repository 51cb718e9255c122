"""Figures and curves from scored pairs."""

import numpy as np
import pandas as pd
from numba import njit
from sklearn.metrics import roc_curve

from nyears.forecast.evaluate.populations import WeightedPairs
from nyears.forecast.train.validation import LabelledPairs

RESAMPLES = 200
CURVE_POINTS = 200
_DECADES = 10.0 ** np.arange(-9, -1)
CALIBRATION_EDGES = np.r_[0, np.outer(_DECADES, [1, 3]).ravel(), 0.1, 0.2, 0.4, 0.6, 0.8]


def auc(pairs: LabelledPairs, scores: np.ndarray) -> float:
    """ROC AUC, with ties counted as half. NaN if a class is missing."""
    return float(_aucs(pairs, scores, np.ones((1, _node_count(pairs)), np.uint8))[0])


def auc_interval(pairs: LabelledPairs, scores: np.ndarray, seed: int) -> tuple[float, float]:
    """A 95% interval. It resamples nodes, since pairs with an end in common rise and fall together."""
    counts = np.random.default_rng(seed).poisson(1, (RESAMPLES, _node_count(pairs))).astype(np.uint8)
    aucs = _aucs(pairs, scores, counts)
    low, high = np.quantile(aucs[~np.isnan(aucs)], [0.025, 0.975])
    return float(low), float(high)


def _node_count(pairs: LabelledPairs) -> int:
    return len(np.union1d(pairs.a, pairs.b))


def _aucs(pairs: LabelledPairs, scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
    order = np.argsort(scores)
    a, b = np.unique([pairs.a[order], pairs.b[order]], return_inverse=True)[1].reshape(2, -1)
    return _weighted_aucs(a, b, pairs.label[order], scores[order].astype(np.float64), counts)


@njit(nogil=True, cache=True)
def _weighted_aucs(
    a: np.ndarray, b: np.ndarray, label: np.ndarray, scores: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """An AUC for each row of `counts`. Pairs are in rising order, and weigh their ends' counts multiplied."""
    aucs = np.full(len(counts), np.nan)
    for row, count in enumerate(counts):
        wins = positives = negatives = tied_positives = tied_negatives = 0.0
        for pair in range(len(scores)):
            weight = float(count[a[pair]]) * count[b[pair]]
            tied_positives += weight * label[pair]
            tied_negatives += weight * (not label[pair])
            if pair + 1 == len(scores) or scores[pair + 1] != scores[pair]:
                wins += tied_positives * (negatives + tied_negatives / 2)
                positives, negatives = positives + tied_positives, negatives + tied_negatives
                tied_positives = tied_negatives = 0.0
        if positives and negatives:
            aucs[row] = wins / (positives * negatives)
    return aucs


def roc_points(pairs: LabelledPairs, scores: np.ndarray) -> pd.DataFrame:
    """The ROC curve, thinned evenly along its length. A long run of tied scores keeps both ends."""
    false, true, _ = roc_curve(pairs.label, scores)
    after = np.searchsorted(false + true, np.linspace(0, 2, CURVE_POINTS))
    kept = np.union1d(after, np.maximum(after - 1, 0))
    return pd.DataFrame({"false_positive_rate": false[kept], "true_positive_rate": true[kept]})


def calibration_bins(pairs: WeightedPairs, probability: np.ndarray) -> pd.DataFrame:
    """For each band of probability: its pairs and links, the mean forecast, and the share that linked."""
    band = np.searchsorted(CALIBRATION_EDGES, probability, "right")
    count, expected, links = (
        np.bincount(band, pairs.weight * value) for value in (1, probability, pairs.label)
    )
    count, expected, links = count[count > 0], expected[count > 0], links[count > 0]
    return pd.DataFrame(
        {"pairs": count, "links": links, "forecast": expected / count, "observed": links / count}
    )


def precision(hits: np.ndarray, top: int, pairs: int, links: int) -> float:
    """The share of links in the first `top` of a ranking. One that runs out goes on at random."""
    top, hits = min(top, pairs), hits[:top]
    rest = (top - len(hits)) * (links - hits.sum()) / max(pairs - len(hits), 1)
    return float((hits.sum() + rest) / top)
