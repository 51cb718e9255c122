"""A model remembers its graph, and how that was read."""

import json

import numpy as np
import pandas as pd
import pytest

from nyears import Forecaster, NYearsError, read_graph
from nyears.graph.fingerprint import fingerprint, share_linked
from nyears.graph.generate import generate_graph

BRIEF = "[training]\nsamples = 4000\ncutoffs = 3\npairs_per_cutoff = 2000\ntest_pairs = 200\n"


@pytest.fixture(scope="module")
def papers(small_graph, run, tmp_path_factory):
    """A table that needs four options, and a model that was trained with them."""
    folder, rows = tmp_path_factory.mktemp("papers"), small_graph.to_table().to_pandas()
    source = rows.source.where(rows.index % 2 == 0, rows.source.str.title())
    pd.DataFrame({"terms": source + ";" + rows.target, "seen": rows.date}).to_csv(
        folder / "papers.csv", index=False
    )
    (folder / "brief.toml").write_text(BRIEF)
    options = ["--group", "terms", "--split", ";", "--time", "seen", "--fold-case"]
    run(
        "train", folder / "papers.csv", *options, "--config", folder / "brief.toml", "--out", folder / "model"
    )
    return folder / "papers.csv", folder / "model", options


def test_later_commands_need_no_reading_options(papers, run):
    table, model, options = papers
    told, untold = (run("discover", table, "--model", model, *given) for given in (options, []))
    assert untold.stdout == told.stdout
    assert len(told.stdout.splitlines()) == 101
    assert "another graph" not in untold.stderr
    assert run("discover", table, "--model", model, "--no-fold-case").stdout != told.stdout


def test_python_folds_a_file_and_a_ready_graph_as_the_model_did(papers):
    table, folder, _ = papers
    model, unfolded = Forecaster.load(folder), read_graph(table, group="terms", split=";", time="seen")
    pd.testing.assert_frame_equal(model.discover(unfolded), model.discover(table))
    assert model.scorer(unfolded) is model.scorer(unfolded)
    assert model.scorer(unfolded).snapshot.node_count < unfolded.node_count


def test_a_table_laid_out_otherwise_is_still_read(papers, edges_file):
    table, folder, _ = papers
    model = Forecaster.load(folder)
    pd.testing.assert_frame_equal(model.discover(edges_file), model.discover(table))


def test_it_says_when_it_is_used_on_another_graph(model_folder, small_graph, capsys):
    model = Forecaster.load(model_folder)
    model.discover(small_graph, 1, as_of="2013-12-31")
    assert "another graph" not in capsys.readouterr().err
    model.discover(generate_graph(2000, 6000, seed=9), 1)
    assert "the model was trained on another graph" in capsys.readouterr().err


def test_the_fingerprint_measures_shared_links_not_shared_ids():
    rng = np.random.default_rng(0)
    ours, theirs = (np.c_[rng.integers(2000, size=(9000, 2)), np.arange(9000)] for _ in range(2))
    graph, half, other = (read_graph(rows, time_unit="d") for rows in (ours, ours[::2, [1, 0, 2]], theirs))
    assert share_linked(graph, fingerprint(half)) == 1
    assert share_linked(half, fingerprint(graph)) == pytest.approx(0.5, abs=0.2)
    assert share_linked(other, fingerprint(graph)) < 0.05


def test_an_edited_reading_is_refused(small_model, tmp_path):
    small_model.save(tmp_path)
    info = json.loads((tmp_path / "model.json").read_text())
    info["graph"]["reading"]["fold_case"] = ["yes"]
    (tmp_path / "model.json").write_text(json.dumps(info))
    with pytest.raises(NYearsError, match="damaged"):
        Forecaster.load(tmp_path)
