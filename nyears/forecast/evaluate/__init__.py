"""Past forecasts, against what happened."""

from nyears.forecast.evaluate.result import Backtest
from nyears.forecast.evaluate.running import backtest

__all__ = ["Backtest", "backtest"]
