from dataclasses import replace

import pytest
from matplotlib import rc_context

from nyears import NYearsError
from nyears.report import (
    plot_calibration,
    plot_comparison,
    plot_explanation,
    plot_growth,
    plot_roc,
    plot_validation,
    save_figure,
)
from tests.forecast.evaluate.cases import marked_backtest


def test_growth_ends_at_the_graphs_counts(small_graph):
    ends = [axes.lines[0].get_ydata()[-1] for axes in plot_growth(small_graph).axes]
    assert ends == [small_graph.node_count, small_graph.pair_count, small_graph.event_count]


def test_plots_show_the_backtests_figures():
    result = marked_backtest()
    bars = plot_comparison(result).axes[-1].patches
    assert [bar.get_width() for bar in bars] == pytest.approx(result.means.precision_at_1000.tolist())
    first = result.figures.iloc[0]
    assert plot_roc(result, first.as_of).axes[0].lines[0].get_label() == f"{first.auc_uniform:.3f}  nyears"
    assert plot_calibration(result).axes[0].get_legend_handles_labels()[1] == result.windows.as_of.tolist()
    with pytest.raises(NYearsError, match="run a backtest"):
        plot_validation(result.model)


def test_names_are_written_letter_for_letter(tmp_path):
    result = marked_backtest()
    why = result.model.explain(result.past, *result.forecasts.iloc[0, :2])
    with rc_context({"svg.fonttype": "none"}):
        save_figure(
            plot_explanation(replace(why, source=r"_$\nope$", target="$x$ <b>")), tmp_path / "why.svg"
        )
    picture = (tmp_path / "why.svg").read_text("utf-8")
    assert r">_$\nope$ + $x$ &lt;b&gt;<" in picture and r"> _$\nope$<" in picture
