"""What every part shares: errors, progress, threads, devices, configs and model folders."""

import os

from nyears.common.kernel_cache import ensure_kernel_cache

ensure_kernel_cache()
# By default torch's idle threads spin so long that training all but stops beside another busy program.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
