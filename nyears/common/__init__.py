"""What every part shares: errors, progress, threads, devices, configs and model folders."""

from nyears.common.kernel_cache import ensure_kernel_cache

ensure_kernel_cache()
