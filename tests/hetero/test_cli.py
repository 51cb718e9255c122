import shutil

import pandas as pd
import pytest

from nyears.hetero.synthetic import write_catalogue


@pytest.fixture(scope="module")
def trained(run, tables, tmp_path_factory):
    root = tmp_path_factory.mktemp("cli")
    folder = write_catalogue(root / "shop", tables, "csv")
    result = run("hetero", "train", folder, "--out", root / "model", "--epochs", 2, "--threads", 1)
    assert result.exit_code == 0, result.output
    return folder, root / "model", result


def test_train_reports_the_baselines(trained):
    assert all(name in trained[2].stdout for name in ("AUC", "popularity", "co-occurrence", "text likeness"))


def test_complete_in_a_moved_folder(run, trained, tables, tmp_path):
    folder, out = shutil.copytree(trained[0], tmp_path / "moved"), tmp_path / "predictions.csv"
    result = run("hetero", "complete", folder, folder / "queries.csv", "--model", trained[1], "--out", out)
    assert "accuracy: 0." in result.stderr and not result.stdout
    predictions, queries = pd.read_csv(out), tables["queries"].to_pandas()
    assert list(predictions) == ["outfit_id", "predicted_product"]
    assert predictions.outfit_id.tolist() == queries.outfit_id.tolist()
    assert all(a in b for a, b in zip(predictions.predicted_product, queries.candidates, strict=True))


def test_score(run, trained, tmp_path):
    (tmp_path / "pairs.csv").write_text("note,a,b\nx,p1,p6\ny,p1,p2\n")
    arguments = trained[0], tmp_path / "pairs.csv", "--model", trained[1], "--source", "a", "--target", 3
    lines = run("hetero", "score", *arguments).stdout.splitlines()
    assert lines[0] == "note,a,b,score" and [line[:7] for line in lines[1:]] == ["x,p1,p6", "y,p1,p2"]


def test_an_unknown_id_leaves_no_file(run, trained, tmp_path):
    (tmp_path / "pairs.csv").write_text("source,target\np1,p2\np1,nope\n")
    out = tmp_path / "scores.csv"
    result = run("hetero", "score", trained[0], tmp_path / "pairs.csv", "--model", trained[1], "--out", out)
    assert result.exit_code == 1 and "'nope'" in result.stderr and not out.exists()


@pytest.mark.parametrize("name", ["queries.csv", "products.csv", "embeddings.csv"])
def test_an_input_is_never_overwritten(run, trained, name):
    folder, model, _ = trained
    before = (folder / name).read_bytes()
    result = run(
        "hetero", "complete", folder, folder / "queries.csv", "--model", model, "--out", folder / name
    )
    assert "also an input" in result.stderr and (folder / name).read_bytes() == before
