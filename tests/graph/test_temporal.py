import numpy as np
import pandas as pd
import pytest

from nyears import NYearsError, get_neighbors, read_graph
from nyears.graph.snapshot import Snapshot
from nyears.graph.time import DAY, cutoff_after, format_date, format_horizon, parse_horizon
from nyears.graph.windows import (
    check_history,
    longest_horizon,
    training_cutoffs,
    whole_periods,
    window_ending,
)

ROWS = [
    ("a", "b", "2020-01-05"),
    ("b", "a", "2020-03-07"),
    ("b", "c", "2020-02-01"),
    ("z", "z", "2019-01-01"),
    ("c", "d", "2020-06-30"),
]


def graph_of(rows):
    return read_graph(pd.DataFrame(rows, columns=["source", "target", "date"]))


def dated(dates):
    return graph_of([(f"n{index}", f"n{index + 1}", date) for index, date in enumerate(dates)])


def test_repeats_are_events_and_self_loops_are_only_counted():
    graph = graph_of(ROWS)
    assert graph.names.to_pylist() == ["a", "b", "c", "d"]
    assert (graph.event_count, graph.pair_count, graph.self_loops) == (4, 3, 1)
    assert format_date(graph.first) == "2020-01-05"


@pytest.mark.parametrize("seed", range(3))
def test_links_match_plain_grouping(seed):
    rng = np.random.default_rng(seed)
    graph = read_graph(
        np.c_[rng.integers(12, size=(300, 2)), rng.integers(10**9, 2 * 10**9, 300)], time_unit="s"
    )
    expected = {}
    for a, b, time in zip(graph.source, graph.target, graph.time, strict=True):
        expected.setdefault((min(a, b), max(a, b)), []).append(time)
    low, high, starts, times = graph.links
    found = [((low[i], high[i]), list(times[starts[i] : starts[i + 1]])) for i in range(len(low))]
    assert found == sorted((pair, sorted(times)) for pair, times in expected.items())


def test_as_of_includes_its_day_and_drops_later_nodes():
    graph = graph_of(ROWS).as_of("2020-02-01")
    assert graph.names.to_pylist() == ["a", "b", "c"]
    assert graph.event_count == 2
    assert format_date(graph.end) == "2020-02-02"


def test_as_of_allows_a_normal_gap_but_not_missing_data():
    weekly = dated(pd.date_range("2020-01-01", "2020-12-31", freq="7D").strftime("%Y-%m-%d"))
    assert format_date(weekly.as_of("2021-01-03").end) == "2021-01-04"
    with pytest.raises(NYearsError, match="well past the last event"):
        weekly.as_of("2021-03-01")
    with pytest.raises(NYearsError, match="empty as of"):
        weekly.as_of("2019-01-01")
    with pytest.raises(NYearsError, match="not a date"):
        weekly.as_of("01/02/2020")


def test_a_missing_year_is_not_a_normal_gap():
    with pytest.raises(NYearsError, match="well past"):
        dated([f"{year}-01-01" for year in range(2000, 2020)]).as_of("2020-12-31")


@pytest.mark.parametrize(
    ("dates", "resolution", "last_day"),
    [
        (["2018-01-01", "2019-01-01", "2021-01-01"], "year", "2021-12-31"),
        (["2018-07-01", "2019-07-01"], "year", "2019-12-31"),
        (["2020-01-01", "2020-02-01", "2020-04-01"], "month", "2020-04-30"),
        (["2020-01-31", "2020-02-29", "2020-04-30"], "month", "2020-04-30"),
        (["2020-01-01", "2020-02-02"], "day", "2020-02-02"),
        (["2020-01-01T10:00:00", "2020-05-02T11:00:00"], "second", "2020-05-02"),
    ],
)
def test_a_graph_ends_where_its_last_period_ends(dates, resolution, last_day):
    graph = dated(dates)
    assert (graph.resolution, graph.end) == (resolution, cutoff_after(last_day))


def test_cutoffs_fall_on_period_ends():
    graph = dated([f"{year}-{month:02}-01" for year in range(2000, 2022) for month in range(1, 13)])
    horizon = whole_periods(graph, 1096 * DAY)
    assert format_date(window_ending(graph, horizon, graph.end).cutoff) == "2019-01-01"
    cutoffs = [format_date(cutoff) for cutoff in training_cutoffs(graph, horizon, 18)]
    assert cutoffs[:5] == ["2021-01-01", "2020-07-01", "2020-01-01", "2019-07-01", "2019-01-01"]
    assert len(cutoffs) == 18


@pytest.mark.parametrize("frequency", ["YS", "MS", "5D"])
def test_the_suggested_horizon_fits(frequency):
    graph = dated(pd.date_range("2015-01-01", "2020-12-31", freq=frequency).strftime("%Y-%m-%d"))
    suggestion = format_horizon(longest_horizon(graph))
    with pytest.raises(NYearsError, match=f"a horizon of {suggestion} would fit"):
        check_history(graph, parse_horizon("3y"))
    check_history(graph, parse_horizon(suggestion))


def test_a_yearly_graph_refuses_a_horizon_in_months():
    with pytest.raises(NYearsError, match="whole number of years"):
        whole_periods(dated(["2018-01-01", "2019-01-01"]), parse_horizon("18mo"))


def test_horizons():
    assert parse_horizon("4y") == 1461 * DAY
    assert parse_horizon("18mo") == parse_horizon("1.5y")
    for bad in ("3", "0d", "-1y", "soon"):
        with pytest.raises(NYearsError, match="not a horizon"):
            parse_horizon(bad)


def test_a_snapshot_numbers_only_its_own_nodes():
    graph = graph_of([("m", "x", "2020-01-02"), ("a", "m", "2020-03-04")])
    snapshot = Snapshot(graph, cutoff_after("2020-01-02"))
    assert snapshot.number(np.array([0, 1, 2, -1])).tolist() == [snapshot.newcomer, 0, 1, snapshot.newcomer]
    assert snapshot.linked(np.array([0, 1, 0, 2]), np.array([1, 0, 2, 0])).tolist() == [
        True,
        True,
        False,
        False,
    ]


def test_get_neighbors_by_hop_and_date():
    adjacency = graph_of(ROWS).adjacency_list()
    assert get_neighbors(adjacency, "a", k=3) == [{"b"}, {"c"}, {"d"}]
    assert get_neighbors(adjacency, "b", t="2020-02-01") == [{"a", "c"}, set()]
    assert get_neighbors(adjacency, "nobody") == [set(), set()]
    assert list(adjacency) == ["a", "b", "c", "d"]
    assert adjacency["b"].neighbors.tolist() == ["a", "c", "a"]


def test_a_plain_dict_lists_each_event_once_or_twice():
    both = {0: np.array([[1, 1, 2], [3, 3, 9]]), 1: np.array([[0, 0], [3, 3]]), 2: np.array([[0], [9]])}
    assert read_graph(both).event_count == read_graph({0: both[0]}).event_count == 3
    assert get_neighbors(both, 1, t=8) == [{0}, set()]
    assert get_neighbors(both, 1, t=9) == [{0}, {2}]
    with pytest.raises(NYearsError, match="two rows of equal length"):
        read_graph({0: [1, 2, 3]})


@pytest.mark.parametrize("year", [2018, 2018.0, np.int64(2018), np.datetime64("2018")])
def test_a_year_as_a_number_is_not_a_day_of_1975(year):
    graph = dated(["1973-02-05", "1975-07-01", "2018-12-30", "2019-03-04"])
    assert format_date(graph.as_of(year).end) == "2019-01-01"
    for adjacency in (graph, graph.adjacency_list(), dict(graph.adjacency_list())):
        assert get_neighbors(adjacency, "n3", t=year, k=1) == [{"n2"}]


def test_a_plain_dicts_numbers_are_always_days():
    days = {3: [], 0: np.array([[1, 2], [2018, 2019]])}
    graph = read_graph(days)
    assert graph.as_of(2019).as_of(2018).event_count == 1
    assert get_neighbors(days, 0, t=2018, k=1) == [{1}]
    assert get_neighbors(graph, 0, t=2018, k=1) == [{"1"}]


@pytest.mark.parametrize(
    ("frequency", "last_day"), [("YE", "2018-12-31"), ("ME", "2019-05-31"), ("YS", "2019-12-31")]
)
def test_a_period_whose_events_are_still_to_come_is_not_an_empty_one(frequency, last_day):
    graph = dated(pd.date_range("2015-01-01", "2020-12-31", freq=frequency).strftime("%Y-%m-%d"))
    assert graph.as_of("2019-06-10").end == cutoff_after(last_day)


def test_one_day_of_seconds_counted_from_zero_is_not_a_year():
    graph = read_graph(np.array([[0, 1, 0], [1, 2, 600], [2, 3, 30_000]]), time_unit="s")
    assert (graph.resolution, graph.end) == ("second", 30_001)


def test_a_horizon_may_be_spelled_out():
    for spelled, short in (("3 years", "3y"), ("1 Year", "1y"), ("18months", "18mo"), ("90 days", "90d")):
        assert parse_horizon(spelled) == parse_horizon(short)
