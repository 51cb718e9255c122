import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def every_pair(small_model, small_graph):
    """All unlinked pairs of `small_graph`, best first, by way of `score`."""
    names = np.array(small_graph.names.to_pylist())
    a, b = np.triu_indices(len(names), 1)
    scored = small_model.score(small_graph, pd.DataFrame({"source": names[a], "target": names[b]}))
    unlinked = scored[scored.status == "ok"].drop(columns="status")
    return unlinked.sort_values("probability", ascending=False, ignore_index=True)


@pytest.fixture(scope="session")
def neighbours(small_graph):
    return {name: set(contacts.neighbors) for name, contacts in small_graph.adjacency_list().items()}
