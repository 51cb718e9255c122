"""Past forecasts, against what happened."""

from nyears.forecast.backtest.result import Backtest
from nyears.forecast.backtest.running import backtest

__all__ = ["Backtest", "backtest"]
