"""Borrow a library's process-wide setting, and leave it as the caller had it."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

Block = Callable[[], AbstractContextManager[None]]


def shared_by_threads(change: Block) -> Block:
    """Make a context manager that changes a process-wide setting safe for blocks that overlap in time.

    On their own, the first to end would undo the change under the second, and the second would then put
    it back for good. Here the first to begin makes the change, and the last to end undoes it.
    """
    lock, in_force, users = threading.Lock(), ExitStack(), 0

    @contextmanager
    def block() -> Iterator[None]:
        nonlocal users
        with lock:
            if not users:
                in_force.enter_context(change())
            users += 1
        try:
            yield
        finally:
            with lock:
                users -= 1
                if not users:
                    in_force.close()

    return block


@contextmanager
def quiet_torch_imports() -> Iterator[None]:
    """fastai and PyG call the deprecated `torch.jit.script` on import, which a user can do nothing about.

    `catch_warnings` would also drop the filters that those libraries install for themselves.
    """
    warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated.")
    added = warnings.filters[0]
    try:
        yield
    finally:
        warnings.filters[:] = [entry for entry in warnings.filters if entry != added]  # type: ignore[index]
