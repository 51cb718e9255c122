"""Somewhere for numba to keep compiled kernels."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path


def ensure_kernel_cache() -> None:
    """numba tries the package's folder, then the user's cache, and fails at import if both are read-only."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~")  # noqa: PTH111  (Path.home may raise)
    if (
        "NUMBA_CACHE_DIR" in os.environ
        or os.access(Path(__file__).parent, os.W_OK)
        or os.access(home, os.W_OK)
    ):
        return
    # A private folder: numba unpickles what it finds there.
    folder = os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(prefix="nyears-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
