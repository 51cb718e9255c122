import pytest
import torch

from nyears import Forecaster
from nyears.common import device


@pytest.mark.parametrize(("rank", "gpus", "chosen"), [("1", 2, {1}), ("3", 2, {1}), (None, 2, set())])
def test_a_launched_process_has_its_own_gpu_as_soon_as_it_asks_where_to_run(monkeypatch, rank, gpus, chosen):
    taken = set()
    monkeypatch.setattr(device, "cuda_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.cuda, "set_device", taken.add)
    monkeypatch.delenv("LOCAL_RANK", raising=False)
    if rank:
        monkeypatch.setenv("LOCAL_RANK", rank)
    assert Forecaster(device="cpu").device == "cpu"
    assert not taken
    assert Forecaster().device == "cuda"
    assert taken == chosen
