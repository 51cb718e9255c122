import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from nyears.common.device import cuda_available

ROOT = Path(__file__).parents[2]
PAIRS = ROOT / "data" / "pairs.csv"


def refused(result, cause):
    assert result.exit_code == 1
    assert result.stderr.splitlines()[-1].startswith("Error: ")
    assert cause in result.stderr.splitlines()[-1]


def test_train_reports_auc_beside_the_heuristics(run, edges_file, tmp_path):
    (tmp_path / "brief.toml").write_text('horizon = "1y"\n[training]\nsamples = 4000\ncutoffs = 3\n')
    result = run(
        "train", edges_file, "--config", tmp_path / "brief.toml", "--horizon", "18mo", "--out", tmp_path / "m"
    )
    assert result.exit_code == 0
    for method in ("nyears", "common neighbours", "Adamic-Adar", "degree product"):
        assert f"\n{method} " in result.stdout
    assert sorted(path.name for path in tmp_path.rglob("*")) == [
        "brief.toml",
        "m",
        "model.json",
        "model.safetensors",
    ]
    assert json.loads((tmp_path / "m" / "model.json").read_text())["horizon"] == "18mo"
    assert b"site-packages" not in (tmp_path / "m" / "model.safetensors").read_bytes()


def test_score_keeps_rows_and_columns(run, edges_file, model_folder, small_model, tmp_path):
    pairs = pd.read_csv(PAIRS).assign(status="mine", id=lambda frame: [f"00{row}" for row in frame.index])
    pairs.to_csv(tmp_path / "pairs.csv", index=False)
    assert (
        run(
            "score", edges_file, tmp_path / "pairs.csv", "--model", model_folder, "--out", tmp_path / "s.csv"
        ).exit_code
        == 0
    )
    scores = pd.read_csv(tmp_path / "s.csv", dtype={"id": str})
    assert list(scores) == ["source", "target", "status_input", "id", "probability", "status"]
    assert scores.id.tolist() == pairs.id.tolist()
    expected = small_model.score(edges_file, PAIRS).probability
    assert scores.probability.tolist() == pytest.approx(expected.tolist(), rel=1e-4, nan_ok=True)


def test_the_score_script_runs_without_torch(edges_file, model_folder):
    command = [sys.executable, "-X", "importtime", ROOT / "scripts" / "score.py", edges_file, PAIRS]
    done = subprocess.run(
        [*command, "--model", model_folder, "--device", "cpu"], capture_output=True, text=True, check=True
    )
    assert len(done.stdout.splitlines()) == len(PAIRS.read_text().splitlines())
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numba" in imported
    assert not imported & {"torch", "fastai", "sklearn"}


HISTORY = "".join(f"a,b,{year}-03-0{year % 7 + 1}\nb,c,{year}-04-02\n" for year in range(2000, 2020))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        ("source,date\na,2020-01-01\n", "column"),
        ("source,target,date\na,a,2020-01-01\n", "empty"),
        ("source,target,date\na,b,2015-01-02\nb,c,2020-01-05\n", "a horizon of 2y would fit"),
        ("source,target,date\n" + HISTORY, "new links to learn from"),
    ],
)
def test_bad_graphs_leave_the_earlier_model(run, model_folder, tmp_path, content, cause):
    out = shutil.copytree(model_folder, tmp_path / "model")
    if content:
        (tmp_path / "edges.csv").write_text(content)
    refused(run("train", tmp_path / "edges.csv", "--years", 3, "--out", out), cause)
    assert {p.name: p.read_bytes() for p in out.iterdir()} == {
        p.name: p.read_bytes() for p in model_folder.iterdir()
    }


@pytest.mark.parametrize("name", ["model.json", "model.safetensors"])
@pytest.mark.parametrize("damage", ["cut", "removed"])
def test_a_damaged_model_leaves_the_earlier_scores(run, edges_file, model_folder, tmp_path, name, damage):
    file = shutil.copytree(model_folder, tmp_path / "model") / name
    file.unlink() if damage == "removed" else file.write_bytes(file.read_bytes()[:-20])
    (out := tmp_path / "scores.csv").write_text("earlier")
    refused(run("score", edges_file, PAIRS, "--model", file.parent, "--out", out), "damaged")
    assert out.read_text() == "earlier"


def test_score_refusals(run, edges_file, model_folder, tmp_path):
    (strangers := tmp_path / "pairs.csv").write_text("source,target\nx,y\nz,w\n")
    refused(
        run("score", edges_file, strangers, "--model", model_folder, "--out", tmp_path / "s.csv"),
        "hardly any",
    )
    assert not (tmp_path / "s.csv").exists()
    refused(run("score", edges_file, strangers, "--model", model_folder, "--out", strangers), "also an input")
    refused(run("score", edges_file, PAIRS), "--years")
    refused(run("score", edges_file, PAIRS, "--model", model_folder, "--years", 1), "forecasts 3y ahead")
    refused(run("score", edges_file, PAIRS, "--model", model_folder, "--as-of", "2030-01-01"), "well past")


def test_train_will_not_write_into_a_folder_of_other_files(run, edges_file):
    refused(run("train", edges_file, "--out", edges_file.parent), "holds other files")


@pytest.mark.skipif(cuda_available(), reason="there is a CUDA device")
def test_a_missing_gpu_is_named(run, edges_file, tmp_path):
    refused(run("train", edges_file, "--device", "cuda", "--out", tmp_path / "model"), "no CUDA device")


def test_the_demo_says_that_it_is_synthetic_and_lists_links(run):
    result = run("demo")
    assert "synthetic" in result.stdout
    assert result.stdout.count(" + ") == 10


@pytest.mark.parametrize(
    "edit",
    [
        {"horizon": "5y"},
        {"settings": {"horizon": "5y"}},
        {"layout": "node_ids"},
        {"graph": {}},
        {"graph": {"end": 10**30, "bipartite": False}},
        {"calibration": {"slope": float("nan"), "bias": [0, 0, 0]}},
        {"calibration": {"slope": -1, "bias": [0, 0, 0]}},
        {"validation": {"as_of": "", "until": "", "links": {}, "auc": 5}},
    ],
)
def test_a_description_edited_by_hand_is_refused(run, edges_file, model_folder, tmp_path, edit):
    file = shutil.copytree(model_folder, tmp_path / "model") / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | edit))
    refused(run("score", edges_file, PAIRS, "--model", file.parent), "damaged")


def test_divergence_is_one_line(run, edges_file, tmp_path):
    (config := tmp_path / "wild.toml").write_text(
        "[training]\nsamples = 3000\ncutoffs = 2\nlearning_rate = 1e6"
    )
    refused(run("train", edges_file, "--config", config, "--out", tmp_path / "m"), "training diverged")
    assert not (tmp_path / "m").exists()


def test_a_bad_option_is_not_blamed_on_the_config(run, edges_file, tmp_path):
    result = run("train", edges_file, "--config", "default", "--horizon", "3", "--out", tmp_path / "m")
    refused(result, "Error: horizon: '3' is not a horizon")


def test_the_thread_limit_reaches_a_network_that_torch_runs():
    script = (
        "from nyears import Forecaster\n"
        "with Forecaster(network={'name': 'xresnet18'}, threads=3)._threads():\n"
        "    import torch\n"
        "    assert torch.get_num_threads() == 3"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
