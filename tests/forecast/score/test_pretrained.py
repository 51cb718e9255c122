from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from nyears import Forecaster
from nyears.forecast.model.torch_engines import PlainEngine
from nyears.forecast.model.weights import Weights
from nyears.forecast.outcome import Outcome
from nyears.forecast.score.pretrained import PRETRAINED
from nyears.forecast.train.validation import held_out_pairs
from nyears.graph.generate import generate_graph
from nyears.graph.paths import HEURISTICS
from nyears.graph.snapshot import Snapshot

DATA = Path(__file__).parents[3] / "data"


def test_it_is_small():
    assert 10_000 < sum(path.stat().st_size for path in PRETRAINED.iterdir()) < 2_000_000


def test_it_beats_the_heuristics_and_counts_links_on_a_graph_it_never_saw():
    graph = generate_graph(500, 15_000, seed=11)
    scorer = Forecaster.pretrained(years=2).scorer(graph, "2022-12-31")
    snapshot = scorer.snapshot
    outcome = Outcome(Snapshot(graph, snapshot.cutoff), graph.end)
    for a, b, label in held_out_pairs(outcome, 5000, np.random.default_rng(0)).values():
        best = max(roc_auc_score(label, heuristic(snapshot, a, b)) for heuristic in HEURISTICS.values())
        assert roc_auc_score(label, scorer.log_odds(a, b)) > best
    a, b = np.triu_indices(snapshot.node_count, 1)
    assert 0.5 < scorer.probability(a, b)[~snapshot.linked(a, b)].sum() / outcome.known_links.shape[1] < 2


def test_its_programs_match_its_weights(small_graph):
    model = Forecaster.pretrained(years=3, device="cpu")
    scorer = model.scorer(small_graph)
    ends = scorer.renderer.order(*np.random.default_rng(0).integers(small_graph.node_count, size=(2, 500)))
    plain = PlainEngine(scorer.renderer, model.weights.network(), "cpu")
    np.testing.assert_allclose(scorer.engine(*ends), plain(*ends), atol=2e-5)


@pytest.mark.parametrize(("years", "says"), [(3, "calibrated on this graph"), (20, "as a ranking only")])
def test_the_command_says_whether_it_calibrated(run, years, says):
    result = run("score", DATA / "edges.csv", DATA / "pairs.csv", "--years", years)
    assert says in result.stderr
    assert result.stdout.count("ok") > 5


def test_later_events_do_not_reach_the_calibration(small_graph):
    rows, pairs = small_graph.to_table().to_pandas(date_as_object=False), DATA / "pairs.csv"
    whole, cut = (
        Forecaster.pretrained(years=2).score(data, pairs, as_of="2023-06-30").probability
        for data in (rows, rows[rows.date <= "2023-06-30"])
    )
    assert whole.nunique() > 3
    np.testing.assert_allclose(whole, cut, rtol=1e-5)


def test_a_network_that_is_wrong_about_a_graph_still_gives_its_base_rate(small_graph, monkeypatch):
    def mean_probability(shift):
        def backwards(weights, renderer, device):
            degree = np.log1p(renderer.snapshot.degree, dtype=np.float32)
            return lambda first, second: shift - degree[first] - degree[second]

        monkeypatch.setattr(Weights, "engine", backwards)
        scorer = Forecaster.pretrained(years=3).scorer(small_graph)
        assert scorer.curve(np.float32(-100)) == pytest.approx(-1)
        return scorer.probability(*np.triu_indices(100, 1)).mean()

    assert mean_probability(0) == pytest.approx(mean_probability(10), rel=0.01)
