"""The `device` option."""

import ctypes
import sys
from typing import Literal

from nyears.common.errors import NYearsError

Device = Literal["auto", "cpu", "cuda"]


def resolve_device(device: Device) -> Literal["cpu", "cuda"]:
    """Where to run: CUDA if it was asked for, or if `auto` finds it."""
    if device != "cpu" and cuda_available():
        return "cuda"
    if device == "cuda":
        raise NYearsError("the cuda device was asked for, but torch finds no CUDA device; use --device cpu")
    return "cpu"


def cuda_available() -> bool:
    # Importing torch takes longer than a small job, so look for the driver first.
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
