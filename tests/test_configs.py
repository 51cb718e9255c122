from pathlib import Path

import pytest

from nyears import ForecastConfig, NYearsError
from nyears.distance import DistanceEstimator
from nyears.hetero import HeteroConfig

CONFIGS = sorted((Path(__file__).parents[1] / "configs").glob("*.toml"))
FAMILIES = {"distance": DistanceEstimator.config_class, "hetero": HeteroConfig}


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_a_bundled_config_is_valid_and_found_by_name(path):
    family = FAMILIES.get(path.stem.split("-")[0], ForecastConfig)
    assert family.build(path) == family.build(path.stem)
    assert (family.build(path) == family()) == path.stem.endswith("default")


def test_options_override_a_config_and_leave_the_rest():
    config = ForecastConfig.build("original", seed=4, horizon=None, network={"name": "resnet18"})
    assert (config.seed, config.horizon, config.network.name, config.network.dropout) == (
        4,
        "3y",
        "resnet18",
        0,
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[training]\nepochs = 3", "training.epochs: unknown setting"),
        ("[training]\nbatch_size = 0", "training.batch_size"),
        ('horizon = "soon"', "not a horizon"),
        ("horizon = ", "not a valid TOML file"),
    ],
)
def test_a_bad_config_names_its_fault(tmp_path, content, cause):
    (tmp_path / "bad.toml").write_text(content)
    with pytest.raises(NYearsError, match=cause):
        ForecastConfig.build(tmp_path / "bad.toml")
