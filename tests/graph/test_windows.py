import pytest

from nyears import NYearsError, read_graph
from nyears.graph.time import DAY, YEAR, cutoff_after, format_date
from nyears.graph.windows import check_dates, latest_window, training_cutoffs, window_from
from tests.graph.histories import END, by_year, stamped, steady, without

STEADY = steady()


def windows(graph, horizon):
    return [window_from(graph, horizon, cutoff, graph.end) for cutoff in training_cutoffs(graph, horizon, 18)]


@pytest.mark.parametrize(
    ("table", "first", "last"),
    [
        (without(STEADY, "2018-05-01", "2019-03-31"), "2018-05-01", "2019-03-31"),
        (without(STEADY, "2019-07-01", "2020-02-20"), "2019-07-01", "2020-02-20"),
        (stamped(STEADY, "2018-10-10"), "2018-10-10", "2018-10-10"),
    ],
)
def test_no_window_takes_labels_from_where_the_data_cannot_tell(table, first, last):
    graph = read_graph(table)
    chosen = windows(graph, YEAR)
    assert len(chosen) == 18
    for window in (*chosen, latest_window(graph, YEAR), latest_window(graph, YEAR, least=1)):
        assert window.end <= cutoff_after(first) - DAY or window.cutoff >= cutoff_after(last)


def test_a_short_horizon_learns_from_half_of_a_long_history_and_from_its_end():
    graph = read_graph(STEADY)
    chosen = windows(graph, 14 * DAY)
    assert chosen[0].end == graph.end
    assert format_date(chosen[-1].cutoff) < "2016-12"


def test_an_unfinished_year_is_a_window_of_the_part_that_has_passed():
    graph = read_graph(by_year(steady(end="2020-06-30")))
    window = windows(graph, YEAR)[0]
    assert format_date(window.cutoff) == "2020-01-01"
    assert window.end - window.cutoff == pytest.approx(YEAR / 2, abs=15 * DAY)


def test_lost_dates_stop_a_forecast_only_while_they_are_recent_and_unconfirmed():
    graph = read_graph(stamped(STEADY, END))
    with pytest.raises(NYearsError, match=r"dated 2020-03-31.*--as-of 2020-03-30"):
        check_dates(graph, YEAR)
    for fine in (graph.as_of("2020-03-30"), graph.as_of(END), read_graph(stamped(STEADY, "2018-10-10"))):
        check_dates(fine, YEAR)
