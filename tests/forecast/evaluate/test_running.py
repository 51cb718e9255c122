import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from nyears import Forecaster, NYearsError, read_graph
from tests.forecast.evaluate.cases import QUICK, events, linked_pairs, marked_backtest, two_sided_graph


def test_the_figures_match_scoring_every_pair():
    result = marked_backtest()
    window = result.windows.iloc[-1]
    before, after = (linked_pairs(result.graph, date) for date in (window.as_of, window.until))
    pairs = [pair for pair in combinations(sorted(set().union(*before)), 2) if frozenset(pair) not in before]
    label = np.array([frozenset(pair) in after for pair in pairs])
    probability = result.model.score(result.graph, pairs, as_of=window.as_of).probability.to_numpy()
    figures = result.figures.set_index(["as_of", "method"]).loc[window.as_of, "nyears"]

    assert (window.unlinked_pairs, window.new_links) == (len(pairs), label.sum())
    for top in (100, 1000):
        assert figures[f"precision_at_{top}"] == pytest.approx(label[np.argsort(-probability)[:top]].mean())
    assert figures.auc_uniform_low < roc_auc_score(label, probability) < figures.auc_uniform_high
    assert figures.average_precision == pytest.approx(average_precision_score(label, probability), rel=0.05)
    assert figures.expected_links == pytest.approx(probability.sum(), rel=0.05)
    found = result.forecasts
    assert found.linked.tolist() == [frozenset(pair) in after for pair in found[["source", "target"]].values]


def test_both_learners_beat_the_heuristics():
    auc = marked_backtest().means.auc_uniform
    assert min(auc["nyears"], auc["boosted trees"]) > auc.drop(["nyears", "boosted trees"]).max()


def test_nothing_after_a_cutoff_reaches_a_forecast():
    table = events(120, 1500)
    shuffled, later = table.copy(), pd.to_datetime(table.date) > "2020-12-31"
    shuffled.loc[later, "target"] = np.random.default_rng(0).permutation(table.target[later])
    real, other = (Forecaster(years=3, **QUICK).backtest(t, cutoffs=["2020"]) for t in (table, shuffled))
    pd.testing.assert_frame_equal(*(result.forecasts.drop(columns="linked") for result in (real, other)))
    assert real.figures.expected_links.tolist()[:2] == pytest.approx(other.figures.expected_links[:2])
    assert not real.forecasts.linked.equals(other.forecasts.linked)


def test_a_two_sided_graph_is_tested_across_its_sides():
    result = Forecaster(years=3, **QUICK).backtest(two_sided_graph(), cutoffs=1)
    past, left = result.past, result.past.left_count
    assert result.windows.unlinked_pairs[0] == left * (past.node_count - left) - past.pair_count
    assert result.means.auc_uniform["nyears"] > 0.65


def test_json_and_text_give_the_same_figures():
    result = marked_backtest()
    latest = json.loads(result.to_json())["cutoffs"][-1]
    assert list(latest["methods"]) == result.means.index.tolist()
    assert latest["methods"]["degree product"]["expected_links"] is None
    assert f"{latest['methods']['nyears']['average_precision']:.4f}" in repr(result)
    bands = [band for band in latest["calibration"] if band["method"] == "nyears"]
    assert sum(band["links"] for band in bands) == pytest.approx(latest["new_links"])
    assert sum(band["pairs"] for band in bands) == pytest.approx(latest["unlinked_pairs"])


def test_a_graph_that_only_repeats_itself_is_refused():
    rows = [(a, b, f"{year}-01-01") for year in range(2000, 2020) for a, b in ("ab", "bc", "cd")]
    with pytest.raises(NYearsError, match="no cutoff can be tested"):
        Forecaster(years=3).backtest(read_graph(pd.DataFrame(rows, columns=["source", "target", "date"])))
