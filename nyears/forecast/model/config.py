"""The forecaster's settings. `configs/default.toml` spells out these defaults."""

from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from nyears.common.config import Config, Settings
from nyears.graph.time import parse_horizon
from nyears.images.layouts import ImageSettings

SMALL = "small"


class NetworkSettings(Settings):
    name: str = SMALL  # or any fastai xresnet or timm model
    dropout: float = Field(default=0.1, ge=0, lt=1)


class TrainingSettings(Settings):
    cutoffs: int = Field(default=18, ge=2, le=1000)
    pairs_per_cutoff: int = Field(default=100_000, ge=1000)
    samples: PositiveInt | None = None  # pairs shown to the network; by default it follows the data
    batch_size: int | None = Field(default=None, ge=2)  # by default 512, or more for a long run on a GPU
    learning_rate: PositiveFloat = 0.01
    weight_decay: float = Field(default=0.1, ge=0)
    test_pairs: int = Field(default=20_000, ge=100)


class ForecastConfig(Config):
    horizon: str = "3y"
    min_events: PositiveInt = 1  # events within the horizon that make a link
    image: ImageSettings = Field(default_factory=ImageSettings)
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    training: TrainingSettings = Field(default_factory=TrainingSettings)

    @field_validator("horizon")
    @classmethod
    def _is_a_horizon(cls, horizon: str) -> str:
        parse_horizon(horizon)
        return horizon

    @property
    def horizon_seconds(self) -> int:
        return parse_horizon(self.horizon)

    @property
    def splits_by_node(self) -> bool:
        """Whether most of the network can run once for each node instead of once for each pair."""
        return self.image.layout == "timeline" and self.network.name == SMALL
