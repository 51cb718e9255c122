import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from nyears.forecast.evaluate.metrics import auc, auc_interval, calibration_bins, precision, roc_points
from nyears.forecast.evaluate.populations import WeightedPairs
from nyears.forecast.train.validation import LabelledPairs


def scored_pairs(nodes, count=2000):
    """The score's error belongs to the first end, and is rounded so that there are ties."""
    rng = np.random.default_rng(0)
    (a, b), label = rng.integers(nodes, size=(2, count)), rng.random(count) < 0.4
    a = 2 * (a // 2) + label
    return LabelledPairs(a, b, label), (label + rng.standard_normal(nodes)[a]).round()


def test_auc_and_its_curve_agree_with_scikit_learn():
    pairs, scores = scored_pairs(500)
    expected, curve = roc_auc_score(pairs.label, scores), roc_points(pairs, scores)
    assert auc(pairs, scores) == pytest.approx(expected)
    assert np.trapezoid(curve.true_positive_rate, curve.false_positive_rate) == pytest.approx(
        expected, abs=1e-3
    )


def test_the_same_number_of_pairs_among_fewer_nodes_gives_a_wider_interval():
    few, many = (np.ptp(auc_interval(*scored_pairs(nodes), seed=0)) for nodes in (40, 40_000))
    assert few > 2 * many


def test_calibration_counts_each_pair_by_its_weight():
    pairs = WeightedPairs(None, None, np.array([True, False, True, False]), np.array([1, 999, 1, 1]))
    bands = calibration_bins(pairs, np.array([0.002, 0.002, 0.5, 0.5]))
    np.testing.assert_allclose(bands, [[1000, 1, 0.002, 0.001], [2, 1, 0.5, 0.5]])


def test_a_ranking_that_runs_out_goes_on_at_random():
    hits = np.array([True, False])
    assert precision(hits, 1, pairs=102, links=11) == 1
    assert precision(hits, 12, pairs=102, links=11) == pytest.approx(2 / 12)
    assert precision(hits, 1000, pairs=102, links=11) == pytest.approx(11 / 102)
