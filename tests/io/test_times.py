import datetime as dt

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from nyears import NYearsError, read_graph
from nyears.graph.time import YEAR
from nyears.graph.windows import whole_periods


@pytest.fixture
def times(file, events):
    def read(*cells, **fields):
        rows = "".join(f'a{at},b,"{cell}"\n' for at, cell in enumerate(cells))
        return [event[2] for event in events(file("source,target,time\n" + rows), **fields)]

    return read


@pytest.mark.parametrize(
    "spelling",
    [
        *("2019-03-14", "2019/03/14", "2019.3.14", "20190314", "20190314.0", " 2019-03-14 ", "2019-W11-4"),
        *("14/03/2019", "3/14/2019", "14.03.2019", "3/14/19", "2019年3月14日"),
        *("14 Mar 2019", "March 14, 2019", "14-Mar-19", "Thursday, 14th March 2019", "14MAR2019"),
        *(
            "1552521600",
            "1552521600.4",
            "1552521600000",
            "1.5525216E+9",
            "1,552,521,600",
            "2019-03-14T00:00Z",
        ),
    ],
)
def test_days(spelling, times):
    assert times(spelling) == ["2019-03-14"]


@pytest.mark.parametrize(
    "spelling",
    [
        *("2019-03-14T15:04:05", "2019-03-14 15:04:05.999999999", "2019-03-14T15:04:05Z", "20190314150405"),
        *("2019-03-14T17:04:05+02:00", "2019-03-14 09:34:05 -0530", "2019-03-14 15:04:05 UTC"),
        *(
            "3/14/2019 3:04:05 PM",
            "14.03.2019, 15:04:05",
            "Thu, 14 Mar 2019 10:04:05 EST",
            "20190314T150405Z",
        ),
        *("Thu Mar 14 15:04:05 +0000 2019", "Thu Mar 14 15:04:05 2019", "March 14, 2019 at 3:04:05pm"),
    ],
)
def test_times_of_day(spelling, times):
    assert times(spelling) == ["2019-03-14T15:04:05"]


@pytest.mark.parametrize(
    "spelling", ["2019-10", "2019/10", "201910", "10/2019", "Oct 2019", "2019Q4", "2019.10"]
)
def test_months(spelling, times):
    assert times(spelling) == ["2019-10-01"]


def test_years_and_mixed_spellings(times):
    assert times("1665", "2019.0") == ["1665-01-01", "2019-01-01"]
    assert times("2019-03-14T01:00+01:00", "14 Mar 1965", "3/14/65") == ["2019-03-14", *["1965-03-14"] * 2]


def test_day_and_month_order_is_never_guessed(times):
    with pytest.raises(NYearsError, match=r"'01/02/2020' could be day first or month first.*--date-format"):
        times("01/01/2020", "01/02/2020")
    assert times("01/02/2020", date_format="dmy") == ["2020-02-01"]
    assert times("01/02/2020", date_format="%m/%d/%Y") == ["2020-01-02"]
    assert times("01/02/2020", "13/02/2020") == ["2020-02-01", "2020-02-13"]
    with pytest.raises(NYearsError, match="different orders"):
        times("01/02/2020", "13/02/2020", "02/13/2020")
    with pytest.raises(NYearsError, match="year first"):
        times("14/03/19")


@pytest.mark.parametrize(
    "cells", [(0, 1, 2), (43538, 43900), (2019.5, 2019.75), (0, 5, 99, *range(2**28, 2**28 + 5))]
)
def test_other_numbers_need_a_unit(cells, times):
    with pytest.raises(NYearsError, match="--time-unit"):
        times(*cells)


def test_units_and_origins(times):
    assert times(0, 366, time_unit="d", time_origin="1990-01-01") == ["1990-01-01", "1991-01-02"]
    assert times(43538.375, time_unit="days", time_origin="1899-12-30") == ["2019-03-14T09:00:00"]
    assert times(1, 14, time_unit="mo", time_origin="2000") == ["2000-02-01", "2001-03-01"]
    assert times(2019.5, time_unit="y") == ["2019-07-01"]
    assert times(1552521600 * 10**9, time_unit="ns") == ["2019-03-14"]


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        *(
            ("2019-03-14", bad)
            for bad in ("2019-02-30", "NA", "14 March", "9999-12-31", "2019-03-14 25:00", "7")
        ),
        *(("2019", bad) for bad in ("0", "20199", "n.d.")),
        ("1552521600", "1552521600000"),
    ],
)
def test_a_bad_time_names_its_line_and_value(good, bad, times):
    with pytest.raises(NYearsError, match=rf"line 4: unreadable time \('{bad}'\)"):
        times(good, good, bad)
    assert len(times(good, good, bad, skip_bad_rows=True)) == 2


def test_odd_cells_far_down_a_column_of_iso_times(times, small_blocks):
    cells = ["2019-03-14 10:00"] * 150
    read = times(*cells, "15 Mar 2019", "never", *cells, skip_bad_rows=True)
    assert sorted(read) == ["2019-03-14T10:00:00"] * 300 + ["2019-03-15"]
    with pytest.raises(NYearsError, match="line 152: unreadable time"):
        times(*cells, "never", *cells)


def test_separate_columns(file, events):
    path = file("source,target,Year,Month,Day\na,b,2019,3,14\na,c,2020,Oct,2\n")
    assert [event[2] for event in events(path)] == ["2019-03-14", "2020-10-02"]
    assert [event[2] for event in events(path, time="year,month")] == ["2019-03-01", "2020-10-01"]
    assert events(file("source,target,date,time\na,b,2019-03-14,15:04\n"))[0][2] == "2019-03-14T15:04:00"


@pytest.mark.parametrize("zone", ["+01:00", "-05:00", " +0900", " EST", " IST"])
def test_a_date_stays_the_one_that_the_file_says(zone, times):
    assert times(f"2019-01-01T00:00:00{zone}", f"2020-01-01T00:00:00{zone}") == ["2019-01-01", "2020-01-01"]
    edges = ["2019-12-31T23:30:00", "2020-01-01T00:30:00", "2020-01-01T12:00:00"]
    assert times(*(moment + zone for moment in edges)) == edges


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Lima"])
def test_typed_dates_in_a_zone(zone):
    dates = pd.to_datetime(["2019", "2020", "2021"]).tz_localize(zone)
    graph = read_graph(pd.DataFrame({"source": list("abc"), "target": "d", "seen": dates}))
    assert graph.resolution == "year"
    assert graph.to_table()["date"].to_pylist() == [dt.date(year, 1, 1) for year in (2019, 2020, 2021)]


def test_quarters_are_a_resolution():
    graph = read_graph([("a", f"b{at}", date) for at, date in enumerate(["2015Q1", "Q2 2015", "2016-Q4"])])
    assert (graph.resolution, graph.end) == ("quarter", np.datetime64("2017-01-01", "s").astype(int))
    assert graph.as_of("2015Q2").event_count == 2
    assert whole_periods(graph, YEAR / 2) == YEAR / 2
    with pytest.raises(NYearsError, match="whole number of quarters"):
        whole_periods(graph, YEAR / 12)


def test_typed_columns(events):
    moment = dt.datetime(1969, 3, 14, 17, 4, 5, 900, tzinfo=dt.timezone(dt.timedelta(hours=2)))
    table = pa.table({"source": ["a", "a"], "target": ["b", "c"], "time": [moment, None]})
    assert events(table, skip_bad_rows=True) == [("a", "b", "1969-03-14T15:04:05")]
    with pytest.raises(NYearsError, match="row 2: missing time"):
        events(table)
