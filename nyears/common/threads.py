"""Serial `nogil` kernels on a thread pool.

numba's own `prange` kills forked loader workers and resets torch's thread count, so no kernel uses it.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from nyears.common.process_settings import shared_by_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

_limit: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    """The limit set by `using_threads`, or else the cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _limit.get() or cores or 1


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Hold our kernels, BLAS and, if it is already imported, torch to `count` threads. None: no change."""
    with ExitStack() as stack:
        if count is not None:
            if torch := sys.modules.get("torch"):
                stack.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(count)
            stack.callback(_limit.reset, _limit.set(count))
            stack.enter_context(_blas_put_back())
            stack.enter_context(_libraries().limit(limits=count))
        yield


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """For matrix products that already run on our own threads."""
    with _blas_put_back(), _libraries().limit(limits=1, user_api="blas"):
        yield


@shared_by_threads
@contextmanager
def _blas_put_back() -> Iterator[None]:
    """BLAS has one limit for the process, so a thread may take another's limit for the caller's own."""
    as_found = _libraries().select(user_api="blas").limit()
    try:
        yield
    finally:
        with as_found:  # entered only now, as threadpoolctl needs one thread to both enter and leave it
            pass


def _libraries() -> ThreadpoolController:
    return _libraries_after(len(sys.modules))


@lru_cache(maxsize=1)
def _libraries_after(imports: int) -> ThreadpoolController:
    """Finding the loaded libraries is slow, and only an import adds one."""
    return ThreadpoolController()


def ordered_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on threads. It reads only a few items ahead, and work nested inside it runs serially."""
    workers = thread_count()
    if workers == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(workers, initializer=_limit.set, initargs=(1,))
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def run_ranges(kernel: Callable[..., None], count: int, *args: Any, grain: int = 1024) -> None:
    """Call `kernel(start, stop, *args)` on threads, over ranges of at least `grain` that cover `count`."""
    workers = thread_count()
    if workers == 1 or count <= grain:
        kernel(0, count, *args)
        return
    step = max(grain, -(-count // (4 * workers)))
    for _ in ordered_map(lambda start: kernel(start, min(start + step, count), *args), range(0, count, step)):
        pass
