"""What every part shares: errors, progress, threads, devices, configs and model folders."""

import warnings

from nyears.common.kernel_cache import ensure_kernel_cache

ensure_kernel_cache()
# fastai and PyG call it as they are imported, which a user can do nothing about.
warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
