"""The `device` option."""

import ctypes
import os
import sys
from typing import Literal

from nyears.common.errors import NYearsError

Device = Literal["auto", "cpu", "cuda"]


def resolve_device(device: Device) -> Literal["cpu", "cuda"]:
    """Where to run: CUDA if it was asked for, or if `auto` finds it."""
    if device != "cpu" and cuda_available():
        _take_own_gpu()
        return "cuda"
    if device == "cuda":
        raise NYearsError("the cuda device was asked for, but torch finds no CUDA device; use --device cpu")
    return "cpu"


def _take_own_gpu() -> None:
    """Under `accelerate launch`, make "cuda" mean this process's GPU. It starts as GPU 0 in all of them."""
    if (rank := int(os.environ.get("LOCAL_RANK", "-1"))) >= 0:
        import torch

        torch.cuda.set_device(rank % torch.cuda.device_count())


def cuda_available() -> bool:
    # Importing torch takes longer than a small job, so look for the driver first.
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
