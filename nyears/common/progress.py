"""Notes and progress bars. Both go to stderr."""

import logging
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

logger = logging.getLogger("nyears")


class _AboveBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # tqdm.write would also draw bars that are still waiting out their delay, and leave them behind.
        erase_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
        print(erase_bar + record.getMessage(), file=sys.stderr, flush=True)


logger.addHandler(_AboveBars())
if logger.level == logging.NOTSET:  # the caller may have chosen before this import
    logger.setLevel(logging.INFO)
logger.propagate = False


def note(message: str) -> None:
    """Tell the user something. `logging.getLogger("nyears").setLevel("WARNING")` silences notes and bars."""
    logger.info(message)


def progress(
    label: str, items: Iterable[Any] | None = None, *, total: float | None = None, unit: str = "it"
) -> tqdm:
    """A bar with rate and time left, shown once the job has run for a moment; in a log file, seldom."""
    interval = 0.3 if sys.stderr.isatty() or "ipykernel" in sys.modules else 15
    return tqdm(
        items,
        desc=label,
        total=total,
        unit=f" {unit}",
        unit_scale=(total or 0) > 10_000 or (total is None and items is None),
        delay=interval,
        leave=False,
        disable=not logger.isEnabledFor(logging.INFO),
        mininterval=interval,
        maxinterval=2 * interval,
    )
