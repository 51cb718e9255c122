"""The ONNX programs come from the package, and only numbers from a model folder."""

import hashlib
import json
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
import safetensors.numpy

from nyears import Forecaster, NYearsError

DATA = Path(__file__).parents[3] / "data"
RELEASED = Path(__file__).parents[2] / "released_models" / "format-1" / "timeline"


def altered(tmp_path, change):
    """A copy of a released model with other arrays, and a checksum to match."""
    folder = shutil.copytree(RELEASED, tmp_path / "model")
    arrays = safetensors.numpy.load_file(folder / "model.safetensors")
    change(arrays)
    weights = safetensors.numpy.save(arrays)
    info = json.loads((folder / "model.json").read_text()) | {"sha256": hashlib.sha256(weights).hexdigest()}
    (folder / "model.safetensors").write_bytes(weights)
    (folder / "model.json").write_text(json.dumps(info))
    return folder


def scores(folder):
    return Forecaster.load(folder, device="cpu").score(DATA / "edges.csv", DATA / "pairs.csv")


def read_a_file(program):
    tensor = max(program.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    Path("private").write_bytes(np.ones(tensor.dims, np.float32).tobytes())
    onnx.external_data_helper.set_external_data(tensor, "private")
    tensor.ClearField("raw_data")


def need_a_later_runtime(program):
    program.opset_import[0].version = 999


@pytest.mark.parametrize("rewrite", [read_a_file, need_a_later_runtime])
def test_programs_in_a_folder_are_never_run(tmp_path, monkeypatch, rewrite):
    def change(arrays):
        program = onnx.load_from_string(arrays["onnx/pair"].tobytes())
        rewrite(program)
        arrays["onnx/pair"] = np.frombuffer(program.SerializeToString(), np.uint8)

    monkeypatch.chdir(tmp_path)
    pd.testing.assert_frame_equal(scores(altered(tmp_path, change)), scores(RELEASED))


def test_a_saved_model_holds_only_the_networks_tensors(small_model, model_folder):
    saved = safetensors.numpy.load_file(model_folder / "model.safetensors")
    assert not [name for name in saved if name.startswith("onnx/")]
    assert {f"network/{name}" for name in small_model.weights.network().state_dict()} <= set(saved)


NAME = "network/pair.planes.weight"


@pytest.mark.parametrize(
    "change",
    [
        lambda arrays: arrays.pop(NAME),
        lambda arrays: arrays.update({NAME: arrays[NAME][:-1]}),
        lambda arrays: arrays.update({NAME: arrays[NAME].astype(np.float16)}),
    ],
    ids=["missing", "shape", "type"],
)
def test_a_tensor_that_does_not_fit_is_refused_on_loading(tmp_path, change):
    with pytest.raises(NYearsError, match=r"damaged.*pair\.planes\.weight"):
        Forecaster.load(altered(tmp_path, change))


def test_the_programs_compute_the_network_with_any_weights():
    import torch

    from nyears.forecast.model.networks import ENDS, PAIR_PLANES, SIZE, TimelineNetwork
    from nyears.forecast.model.programs import Program

    torch.manual_seed(0)
    network = TimelineNetwork().eval().requires_grad_(False)
    for tensor in network.state_dict().values():
        if tensor.is_floating_point():
            tensor += 0.05 * torch.randn_like(tensor)
    ends, pair = torch.randn(7, ENDS, SIZE, SIZE), torch.randn(7, len(PAIR_PLANES), SIZE * SIZE)
    roles = Program("ends", network.arrays())(ends.numpy())
    np.testing.assert_allclose(roles, np.stack(network.ends(ends)), atol=1e-5)
    (logits,) = Program("pair", network.arrays())(pair.numpy(), *roles)
    np.testing.assert_allclose(logits, network.pair(pair, *network.ends(ends)), atol=1e-5)


def test_an_engine_runs_from_read_only_memory_as_on_a_cluster(small_model, small_graph):
    engine, buffers = small_model.scorer(small_graph).engine, []
    engine.read_all_ends()
    stored = pickle.dumps(engine, 5, buffer_callback=buffers.append)
    copy = pickle.loads(stored, buffers=[bytes(buffer.raw()) for buffer in buffers])
    ends = np.random.default_rng(0).integers(small_graph.node_count, size=(2, 100), dtype=np.int32)
    np.testing.assert_array_equal(copy(*ends), engine(*ends))


def test_telemetry_is_off_before_onnx_runtime_starts(tmp_path):
    # A stand-in, so that a failure sends nothing.
    (tmp_path / "onnxruntime.py").write_text(
        "import os\nprint('switch:', os.environ.get('ORT_DISABLE_TELEMETRY'), flush=True)\nos._exit(0)\n"
    )
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    arguments = ["score", DATA / "edges.csv", DATA / "pairs.csv", "--model", RELEASED, "--device", "cpu"]
    done = subprocess.run(
        [sys.executable, "-m", "nyears", *arguments],
        env=environment | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert "switch: 1" in done.stdout, done.stderr
