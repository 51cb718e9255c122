import numpy as np


def test_evidence_matches_the_graph(small_model, small_graph, neighbours):
    found = small_model.discover(small_graph, 2, per_node=True)
    adjacency = small_graph.adjacency_list()
    since = np.datetime64(small_graph.end - small_model.config.horizon_seconds, "s")
    assert (found.common_neighbours == 0).any() and (found.common_neighbours > 3).any()
    for row in found.itertuples():
        shared = neighbours[row.source] & neighbours[row.target]
        assert row.common_neighbours == len(shared)
        assert row.via == "; ".join(sorted(shared, key=lambda name: (len(neighbours[name]), name))[:3])
        for name, degree, recent in (
            (row.source, row.source_degree, row.source_recent_links),
            (row.target, row.target_degree, row.target_recent_links),
        ):
            others, times = adjacency[name]
            assert degree == len(neighbours[name])
            assert recent == len(neighbours[name] - set(others[times + np.timedelta64(12, "h") < since]))
