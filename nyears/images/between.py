"""The part of a timeline image that depends on both ends. NumPy and torch share this code."""

from types import ModuleType
from typing import Any

from nyears.images.axes import AGE_LABELS, SIZE
from nyears.images.overlaps import SUMS, PairTables
from nyears.images.renderer import Plane

_WHOM = ("ends", "1st, near 2nd", "near 1st, 2nd", "near both")
_REACH_ROWS = tuple(f"{kind}: {whom}" for kind in ("recent", "lasting") for whom in _WHOM)
PAIR_PLANES = (
    Plane("shared", "age of first end's link", "age of second end's link", AGE_LABELS, AGE_LABELS),
    Plane("reach", "likeness of", "detail", _REACH_ROWS, ("coarse", "", "", "", "", "", "", "fine")),
    Plane("legend"),
)

# Each sum is drawn as log(1 + scale * sum) / shrink, which brings them all to about 0 to 5.
_SUMS = {
    "common neighbours": (1, 1),
    "resource allocation": (300, 2),
    "two steps": (3e3, 2),
    "resource allocation, 1/12": (300, 2),
    "resource allocation, 1/3": (300, 2),
    "shared weight": (1, 1),
    "three steps from the first end": (1e5, 3),
    "five steps from the first end": (1e8, 5),
    "three steps from the second end": (1e5, 3),
    "five steps from the second end": (1e8, 5),
    "four steps": (1e5, 3),
    "six steps": (1e8, 5),
    "eight steps": (1e8, 5),
}
PAIR_LEGEND = (*_SUMS, "first end's share in common", "second end's share in common", "likeness")
_REACH_GAIN = (4, 8, 8, 12) * 2  # means of unit vectors are short


def pair_planes(
    xp: ModuleType, tables: PairTables, first: Any, second: Any, shared: Any, reach: Any, sums: Any
) -> Any:
    """`PAIR_PLANES`, as `[pairs, planes, cells]`, from what `overlaps` gave. `xp` is numpy or torch."""
    count, like = len(first), {"dtype": xp.float32, "device": sums.device}
    scale, shrink = xp.asarray(list(_SUMS.values()), **like).T
    gain = xp.asarray([gain for gain in _REACH_GAIN for _ in range(SIZE)], **like)
    planes = xp.zeros((count, len(PAIR_PLANES), SIZE * SIZE), **like)
    planes[:, 0] = xp.log(shared + 1).reshape(count, SIZE * SIZE)
    planes[:, 1] = reach.reshape(count, SIZE * SIZE) * gain
    planes[:, 2, :SUMS] = xp.log(sums * scale + 1) / shrink
    planes[:, 2, SUMS] = 4 * xp.sqrt(sums[:, 0] / tables.degree[first])
    planes[:, 2, SUMS + 1] = 2 * xp.sqrt(sums[:, 0] / tables.degree[second])
    planes[:, 2, SUMS + 2] = planes[:, 1, SIZE - 1]
    return planes
