"""An engine whose work is shared out over a Ray cluster."""

import logging
import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from nyears.common.errors import NYearsError, require_extra
from nyears.common.threads import using_threads
from nyears.forecast.model.engines import CompiledEngine, Engine

LEAST_PAIRS_A_TASK = 1 << 14


def connect(address: str) -> None:
    """Join a running cluster, unless this process already has."""
    require_extra("ray", "ray")
    import ray

    if not ray.is_initialized():
        meant = (os.environ.get("RAY_ADDRESS") or address) if address == "auto" else address
        # For anything else, Ray may start a cluster, and that probes cloud metadata addresses.
        if not (meant == "auto" or re.fullmatch(r"ray://.+|[^/]+:\d+", str(meant))):
            raise NYearsError(
                f"{meant!r} is not the address of a running Ray cluster, and nyears does not start one; "
                "give HOST:PORT, or run `ray start --head` and give auto"
            )
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise NYearsError(
                f"cannot reach a Ray cluster at {address}: {str(error).splitlines()[0]}"
            ) from None


def _run(engine: Engine, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    with using_threads(1):
        return engine(first.copy(), second.copy())


class ClusterEngine:
    """Puts a CPU engine, snapshot and all, in the object store once; a machine's workers share that copy.

    Tasks hold no state, so Ray simply runs a lost worker's task again.
    """

    def __init__(self, engine: Engine) -> None:
        import ray

        if isinstance(engine, CompiledEngine):
            engine.read_all_ends()  # arrays in the store are read-only
        self._engine = ray.put(engine)
        self._task: Callable[..., Any] = ray.remote(num_cpus=1, max_retries=5)(_run).remote

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        import ray

        tasks = np.clip(
            len(first) // LEAST_PAIRS_A_TASK, 1, max(1, 2 * int(ray.cluster_resources().get("CPU", 1)))
        )
        order = np.argsort(first)
        parts = [self._task(self._engine, first[rows], second[rows]) for rows in np.array_split(order, tasks)]
        logits = np.empty(len(first), np.float32)
        try:
            logits[order] = np.concatenate(ray.get(parts))
        except ray.exceptions.RayError as error:
            raise NYearsError(f"the Ray cluster failed: {str(error).strip().splitlines()[-1]}") from None
        return logits
