import numpy as np

from nyears.forecast.discover import candidates
from nyears.forecast.discover.candidates import WALK_SCALES, CheapScore, best_partners, make_routes


def test_partners_are_the_best_by_a_dense_reckoning(small_model, small_graph, monkeypatch):
    monkeypatch.setattr(candidates, "BREADTH", 10**9)
    routes = make_routes(small_model.scorer(small_graph).renderer)
    size, rng = len(routes.vectors), np.random.default_rng(0)
    step, walk = np.zeros((2, size, size))
    step[np.arange(size).repeat(np.diff(routes.starts)), routes.members] = routes.strength
    walk[np.arange(size).repeat(np.diff(routes.walk_starts)), routes.walk_members] = routes.walk_mass
    masses = np.stack([step @ step, walk @ step, walk], axis=2)
    clues = np.dstack([np.log1p(masses * WALK_SCALES), routes.vectors @ routes.vectors.T])
    pull = np.where(rng.random(size) < 0.7, rng.normal(size=size), -np.inf).astype(np.float32)
    score = CheapScore(pull, np.float32([0.5, 0.3, -0.2, 1]))
    totals = np.where((step > 0) | np.eye(size, dtype=bool), -np.inf, pull + clues @ score.weights)

    sources = np.arange(size - 1, dtype=np.int32)
    partners, found = best_partners(routes, score, sources, 5, with_clues=True)
    np.testing.assert_allclose(found, clues[sources[:, None], partners], atol=1e-3)
    np.testing.assert_allclose(
        np.sort(totals[sources[:, None], partners]), np.sort(totals[:-1])[:, -5:], atol=1e-3
    )
