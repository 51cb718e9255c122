"""Plots, and reports that are one HTML file each."""

from nyears.report.explanation_plot import plot_explanation
from nyears.report.figures import save_figure
from nyears.report.pages import backtest_report, discovery_report
from nyears.report.plots import plot_calibration, plot_comparison, plot_growth, plot_roc, plot_validation

__all__ = [
    "backtest_report",
    "discovery_report",
    "plot_calibration",
    "plot_comparison",
    "plot_explanation",
    "plot_growth",
    "plot_roc",
    "plot_validation",
    "save_figure",
]
