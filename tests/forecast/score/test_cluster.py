"""nyears joins clusters and never starts one, which would probe cloud metadata addresses."""

import sys
from types import SimpleNamespace

import pytest

from nyears import Forecaster, NYearsError
from nyears.forecast.score import cluster


@pytest.fixture
def joined(monkeypatch):
    """The addresses given to a stand-in for Ray."""
    addresses = []
    ray = SimpleNamespace(is_initialized=lambda: False, init=lambda address, **_: addresses.append(address))
    monkeypatch.setitem(sys.modules, "ray", ray)
    monkeypatch.setattr(cluster, "require_extra", lambda *_: None)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    return addresses


@pytest.mark.parametrize(
    ("address", "variable"), [("local", ""), ("local://", ""), (None, ""), ("auto", "local")]
)
def test_an_address_that_would_start_a_cluster_is_refused(joined, monkeypatch, address, variable):
    monkeypatch.setenv("RAY_ADDRESS", variable)
    with pytest.raises(NYearsError, match="ray start --head"):
        Forecaster().use_cluster(address)
    assert not joined


@pytest.mark.parametrize("address", ["auto", "head:6379", "[::1]:6379", "ray://head:10001"])
def test_a_running_cluster_is_joined(joined, address):
    Forecaster().use_cluster(address)
    assert joined == [address]
