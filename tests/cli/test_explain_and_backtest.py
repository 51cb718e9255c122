import json

import pytest


def test_explain_prints_and_draws(run, small_model, small_graph, edges_file, model_folder, tmp_path):
    a, b = small_model.discover(small_graph, 1).iloc[0, :2]
    out = tmp_path / "why.png"
    result = run("explain", edges_file, a.upper(), b, "--fold-case", "--model", model_folder, "--out", out)
    assert result.stdout == f"{small_model.explain(small_graph, a, b)}\n"
    assert out.read_bytes().startswith(b"\x89PNG")


def test_backtest_gives_json_and_a_report(run, edges_file, tmp_path):
    config, report = tmp_path / "quick.toml", tmp_path / "report.html"
    config.write_text("[training]\ncutoffs = 3\nsamples = 4000\ntest_pairs = 500\n")
    options = "--years", 3, "--cutoff", "2018-12-31", "--config", config, "--json", "--report", report
    (cutoff,) = json.loads(run("backtest", edges_file, *options).stdout)["cutoffs"]
    assert (cutoff["as_of"], cutoff["until"]) == ("2018-12-31", "2021-12-31")
    assert f"{cutoff['methods']['nyears']['average_precision']:.4f}" in report.read_text("utf-8")


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("explain {graph} a b --years 3 --out {folder}/why.txt", "ends in .png"),
        ("backtest {graph} --report {graph}", "also an input"),
        ("backtest {graph} --report {folder}/missing/report.html", "does not exist"),
        ("backtest {graph} --report {folder}", "is a directory"),
        ("backtest {graph} --years 6", "too short to backtest 6y"),
        ("backtest {graph} --cutoffs 2 --cutoff 2018", "not both"),
    ],
)
def test_mistakes_are_refused_before_any_training(run, edges_file, tmp_path, arguments, message):
    result = run(*(word.format(graph=edges_file, folder=tmp_path) for word in arguments.split()))
    assert result.exit_code and message in result.stderr and "training" not in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_linked_pair_is_told_how_far_to_go_back(run, tmp_path):
    (file := tmp_path / "edges.csv").write_text(
        "source,target,year\na,b,2015\nb,c,2016\nc,a,2018\na,c,2019\nc,d,2020\n"
    )
    assert "--as-of 2017-12-31" in run("explain", file, "a", "c", "--years", 1).stderr
    assert run("explain", file, "a", "c", "--years", 1, "--as-of", "2017-12-31").exit_code == 0
