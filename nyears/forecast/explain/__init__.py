"""Why a pair has its probability."""

from nyears.forecast.explain.explainer import Explainer, explain
from nyears.forecast.explain.explanation import Explanation

__all__ = ["Explainer", "Explanation", "explain"]
