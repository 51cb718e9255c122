"""What backtests and explanations need of the `Forecaster` that calls them."""

from typing import Any, Protocol, TypeVar

from nyears.forecast.model.config import ForecastConfig
from nyears.forecast.model.weights import Weights
from nyears.forecast.score.scorer import Scorer


class Trained(Protocol):
    config: ForecastConfig
    weights: Weights | None

    def scorer(self, graph: Any) -> Scorer: ...


TrainedType = TypeVar("TrainedType", bound=Trained)
