import json

import pytest

from tests.graph.histories import by_year, steady, with_rows

TEXT = "Links\n\nfrom,to,year\na,b,2015\nb,a,2016\nc,c,2016\nb,c,2020\nd,d,2020\nc,,2020\n"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.csv").write_text(TEXT)
    return tmp_path / "a.csv"


def test_json(run, path):
    facts = json.loads(run("inspect", path, "--json", "--skip-bad-rows").stdout)
    assert [facts[key] for key in ("nodes", "events", "pairs", "self_loops")] == [3, 3, 2, 2]
    assert (facts["first"], facts["last"], facts["time_unit"]) == ("2015-01-01", "2020-01-01", "years")
    assert facts["columns"] == {"source": "from", "target": "to", "time": "year"}
    assert [(row["number"], row["reason"]) for row in facts["left_out"]] == [
        (1, "title"),
        (6, "self-loop"),
        (8, "self-loop"),
        (9, "missing target"),
    ]
    growth = [tuple(period.values()) for period in facts["growth"] if period["events"]]
    assert growth == [("2015", 1, 1, 2), ("2016", 1, 0, 0), ("2020", 1, 1, 1)]
    assert facts["longest_horizon"].endswith("y")


def test_as_of(run, path):
    facts = json.loads(run("inspect", path, "--json", "--skip-bad-rows", "--as-of", "2016").stdout)
    assert [facts[key] for key in ("nodes", "events", "self_loops", "last")] == [2, 2, 1, "2016-01-01"]


def test_text(run, path):
    text = run("inspect", path, "--skip-bad-rows").stdout
    assert "source: from, target: to, time: year" in text and "line 9" in text and "Longest horizon" in text


def test_bad_input_is_one_line(run, path):
    for arguments, cause in (
        ([path], "line 9"),
        ([path, "--time", "when"], "'when'"),
        (["none.csv"], "no such"),
    ):
        result = run("inspect", *arguments)
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
        assert cause in result.stderr


@pytest.mark.parametrize(
    "command", [["inspect", "a.csv", "--group"], ["distance", "query", "a.csv", "b.csv", "--weight"]]
)
def test_a_repeated_option_is_refused(command, run):
    result = run(*command, "A", f"{command[-1]}=B")
    assert result.exit_code == 2 and f"{command[-1]} was given 2 times" in result.stderr


def test_it_says_where_forecasts_start_and_what_is_set_aside(run, tmp_path):
    with_rows(by_year(steady()), 2045, 2045).to_csv(tmp_path / "edges.csv", index=False)
    facts = json.loads(run("inspect", tmp_path / "edges.csv", "--json").stdout)
    assert (facts["stray_events"], facts["forecasts_from"][:4], facts["growth"][-1]["period"]) == (
        2,
        "2020",
        "2020",
    )
    assert sum(period["events"] for period in facts["growth"]) == facts["events"] - 2
    text = run("inspect", tmp_path / "edges.csv").stdout
    assert "2 stray events" in text and "counts as unfinished" in text
