import io

import pandas as pd
import pytest

from nyears.common.errors import NYearsError


@pytest.fixture
def discover(run, edges_file, model_folder):
    return lambda *options: run("discover", edges_file, "--model", model_folder, *options)


def table(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), keep_default_na=False)


def test_the_command_gives_what_python_gives(discover, small_model, small_graph):
    result = discover("--top", 12, "--max-degree", 30, "--surprising")
    expected = small_model.discover(small_graph, 12, max_degree=30, surprising=True)
    pd.testing.assert_frame_equal(table(result), expected, check_dtype=False, rtol=1e-4)
    assert "Searched exhaustively" in result.stderr
    assert "Searched a shortlist" in discover("--shortlist").stderr


def test_per_node_takes_its_own_number_or_top(discover, small_graph):
    last, first = (small_graph.names[place].as_py() for place in (-1, 0))
    nodes = "--node", last, "--node", first
    found = table(discover(*nodes, "--per-node", 2))
    assert list(found.source) == [last, last, first, first]
    assert found.equals(table(discover("--per-node", "--top", 2, *nodes)))
    assert discover("--per-node", 2, "--top", 3).exit_code == 2


def test_between_two_files(discover, small_graph, tmp_path):
    names, files = small_graph.names.to_pylist(), (tmp_path / "a.txt", tmp_path / "b.txt")
    files[0].write_text("\n".join(names[50:60]).upper())
    files[1].write_text("\n".join(["topic", *names[:10]]))
    assert discover("--between", *files, "--fold-case", "--out", tmp_path / "top.parquet").exit_code == 0
    found = pd.read_parquet(tmp_path / "top.parquet")
    assert set(found.source) == set(names[50:60]) and set(found.target) == set(names[:10])
    assert "also an input" in discover("--between", *files, "--out", files[0]).stderr
    assert "No such file" in discover("--between", files[0], tmp_path / "c.txt").stderr


def test_a_mistyped_node_leaves_the_old_output(discover, small_graph, tmp_path):
    name, out = small_graph.names[3].as_py(), tmp_path / "top.csv"
    out.write_text("old")
    result = discover("--node", name[1:], "--out", out)
    assert result.exit_code == 1 and f"did you mean '{name}'" in result.stderr
    assert out.read_text() == "old" and list(tmp_path.iterdir()) == [out]


def test_report(discover, tmp_path):
    found = table(discover("--top", 3, "--report", tmp_path / "report.html"))
    assert found.source[0] in (tmp_path / "report.html").read_text()


def test_a_failed_report_keeps_the_forecasts(discover, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise NYearsError("no report")

    monkeypatch.setattr("nyears.report.discovery_report", fail)
    out = tmp_path / "top.csv"
    assert discover("--out", out, "--report", tmp_path / "report.html").exit_code == 1
    assert len(pd.read_csv(out)) == 100
    assert "same file" in discover("--out", out, "--report", out).stderr
    assert "does not exist" in discover("--report", tmp_path / "missing" / "report.html").stderr
