import json

import pandas as pd
import pytest

from nyears import NYearsError
from nyears.io import ReadOptions, iter_pairs, read_graph

PAPERS = "Title,Keywords,Filed,Day\nOne,Soil; Water,2001-01-01,10\nTwo,water; Salt,2001-01-01,400\n"
HOW = {"group": "keywords", "split": ";", "time": 4, "time_unit": "d", "time_origin": "1990-01-01"}
EVENTS = [("salt", "water", "1991-02-05"), ("soil", "water", "1990-01-11")]
ROWS = [("Ann", "tea", 2020), ("ann", "rye", 2021)]


@pytest.fixture
def reading(file):
    return json.loads(json.dumps(read_graph(file(PAPERS), fold_case=True, **HOW).reading))


def test_a_table_laid_out_alike_needs_no_option_again(reading, file, events):
    assert events(file(PAPERS), remembered=reading) == EVENTS
    wider = "Day,date,Keywords\n10,2020,Soil;Water\n400,2020,Salt;water\n"
    assert events(file(wider), remembered=reading) == EVENTS


def test_another_layout_keeps_only_the_meaning(reading, file, events):
    assert events(file("source,target,year\nSoil,WATER,2019\n"), remembered=reading) == [
        ("soil", "water", "2019-01-01")
    ]


def test_options_given_now_win(reading, file, events):
    path = file(PAPERS)
    assert events(path, remembered=reading, fold_case=False)[0][:2] == ("Salt", "water")
    assert events(path, remembered=reading, time="filed")[0] == ("salt", "water", "2001-01-01")
    assert events(path, remembered=reading, group=2, time="day") == EVENTS
    assert events(path, remembered=reading, source="title", target="filed")[0][:2] == ("2001-01-01", "one")


def test_a_unit_holds_only_for_numbers_of_the_same_kind(file, events):
    reading = read_graph(file("source,target,time\na,b,10\nb,c,400\n"), time_unit="d").reading
    assert events(file("source,target,time\na,b,1600000000\n"), remembered=reading)[0][2][:10] == "2020-09-13"
    with pytest.raises(NYearsError, match="--time-unit y for years"):
        read_graph(file("source,target,time\na,b,2019\nb,c,2020\n"), remembered=reading)


def test_positions_hold_only_for_columns_of_the_same_kinds(file, events):
    reading = read_graph(file("10 a b\n400 b c\n"), source=2, target=3, time=1, time_unit="d").reading
    assert events(file("1 c d\n"), remembered=reading) == [("c", "d", "1970-01-02")]
    assert events(file("c d 2020-03-04\n"), remembered=reading) == [("c", "d", "2020-03-04")]


def test_a_sheet_is_remembered_but_not_demanded(tmp_path, events):
    frame = pd.DataFrame(ROWS, columns=["source", "target", "year"])
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        frame.to_excel(book, sheet_name="all", index=False)
        frame[:1].to_excel(book, sheet_name="first", index=False)
    frame.to_excel(tmp_path / "one.xlsx", index=False)
    reading = read_graph(tmp_path / "two.xlsx", sheet="first").reading
    assert len(events(tmp_path / "two.xlsx", remembered=reading)) == 1
    assert len(events(tmp_path / "one.xlsx", remembered=reading)) == 2


def test_the_meaning_reaches_frames_graphs_and_pairs():
    reading = read_graph(ROWS, fold_case=True, bipartite=True).reading
    for data in (pd.DataFrame(ROWS), read_graph(ROWS)):
        graph = read_graph(data, remembered=reading)
        assert (graph.names.to_pylist(), graph.left_count, graph.fold_case) == (
            ["ann", "rye", "tea"],
            1,
            True,
        )
    (batch,) = iter_pairs([("ANN", "Tea")], ReadOptions(remembered=reading))
    assert batch.source.to_pylist() == ["ann"]


@pytest.mark.parametrize("reading", [[], {"fold_case": "no"}, {"source": True}, {"time": []}, {"run": "x"}])
def test_a_damaged_record_is_refused(reading):
    with pytest.raises(NYearsError, match="damaged"):
        read_graph(ROWS, remembered=reading)


def test_a_ready_graph_honours_an_option_or_refuses_it():
    graph = read_graph(ROWS)
    assert read_graph(graph) is graph
    two_sided = read_graph(graph.as_of(2020), bipartite=True)
    assert (two_sided.names.to_pylist(), two_sided.left_count) == (["Ann", "tea"], 1)
    assert not read_graph(two_sided, bipartite=False).bipartite
    listed = read_graph({"zoe": (["rye", "tea"], [1, 2]), "ann": (["tea"], [3])}, bipartite=True)
    assert (listed.names.to_pylist(), listed.left_count) == (["ann", "zoe", "rye", "tea"], 2)
    with pytest.raises(NYearsError, match="not two-sided"):
        read_graph(read_graph([("a", "b", 2020), ("b", "c", 2021)]), bipartite=True)
    with pytest.raises(NYearsError, match="time_unit describes a table"):
        read_graph(graph, time_unit="d")
    with pytest.raises(NYearsError, match="folded already"):
        read_graph(read_graph(ROWS, fold_case=True), fold_case=False)
