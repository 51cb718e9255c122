"""A network's name either works or is refused before any work."""

import pytest
import torch

from nyears import ForecastConfig, Forecaster, NYearsError
from nyears.forecast.model.networks import make_network
from nyears.forecast.train import training


@pytest.mark.parametrize(("name", "side"), [("inception_v3", 96), ("resnet10t", 32)])
def test_an_image_is_enlarged_until_the_network_can_read_it(name, side):
    network = make_network(ForecastConfig.build(network={"name": name}), (13, 8, 8))
    assert network(torch.randn(2, 13, 8, 8)).isfinite().all()
    assert tuple(network.size) == (side, side)


@pytest.mark.parametrize("name", ["xsenet154", "hf-hub:someone/anything", "local-dir:.", "resnet19"])
def test_a_network_that_cannot_work_is_refused_before_drawing(small_graph, monkeypatch, name):
    monkeypatch.setattr(training, "draw_history", lambda *_, **__: pytest.fail("examples were drawn"))
    with pytest.raises(NYearsError, match=name):
        Forecaster(network={"name": name}).fit(small_graph)
