import pandas as pd
import pytest

from nyears import NYearsError, read_graph
from nyears.forecast.evaluate.cutoffs import past_windows
from nyears.graph.time import DAY, YEAR, format_date, parse_horizon
from nyears.graph.windows import check_history


def dated(end, step):
    return read_graph(
        pd.DataFrame({"source": "a", "target": "b", "date": pd.date_range("2000", end, freq=step)})
    )


def dates(windows):
    return [(format_date(window.cutoff - 1), format_date(window.end - 1)) for window in windows]


def test_windows_go_back_a_horizon_at_a_time():
    windows = past_windows(dated("2020", "YS"), 3 * YEAR, 2)
    assert dates(windows) == [("2014-12-31", "2017-12-31"), ("2017-12-31", "2020-12-31")]


def test_dates_can_be_named():
    assert dates(past_windows(dated("2020", "MS"), YEAR, "2010-06")) == [("2010-06-30", "2011-06-30")]


@pytest.mark.parametrize("step", ["YS", "MS", "D", "7h"])
@pytest.mark.parametrize("horizon", ["1y", "2y", "1096d"])
@pytest.mark.parametrize("end", ["2011-02-01", "2013-07-09"])
def test_every_chosen_cutoff_can_be_trained_on(step, horizon, end):
    graph, seconds = dated(end, step), parse_horizon(horizon)
    for window in past_windows(graph, seconds, 50):
        check_history(graph.before(window.cutoff), seconds)
        assert window.cutoff % DAY == 0 and window.end <= graph.end
        assert window.end - window.cutoff == pytest.approx(seconds, abs=3 * DAY)


@pytest.mark.parametrize("step", ["YS", "MS", "D", "7h"])
def test_a_short_history_is_told_a_horizon_that_fits(step):
    graph = dated("2008-03-01", step)
    with pytest.raises(NYearsError, match="too short to backtest 3y") as error:
        past_windows(graph, 3 * YEAR, 3)
    assert past_windows(graph, parse_horizon(str(error.value).split()[-3]), 3)


@pytest.mark.parametrize(
    "cutoffs, message", [(["2019"], "use 2017-12-31 or earlier"), (0, "at least one"), (2017, "as text")]
)
def test_cutoffs_that_cannot_be_tested_are_refused(cutoffs, message):
    with pytest.raises(NYearsError, match=message):
        past_windows(dated("2020", "YS"), 3 * YEAR, cutoffs)
