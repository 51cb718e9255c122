"""The part of a timeline image that depends on both ends. NumPy and torch share this code."""

from types import ModuleType
from typing import Any

from nyears.images.axes import AGE_LABELS, SIZE
from nyears.images.overlaps import PairTables, Sum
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
    Sum.COMMON_NEIGHBOURS: ("common neighbours", 1, 1),
    Sum.ALLOCATION: ("resource allocation", 300, 2),
    Sum.TWO_STEPS: ("two steps", 3e3, 2),
    Sum.LATEST_ALLOCATION: ("resource allocation, 1/12", 300, 2),
    Sum.RECENT_ALLOCATION: ("resource allocation, 1/3", 300, 2),
    Sum.SHARED_WEIGHT: ("shared weight", 1, 1),
    Sum.THREE_STEPS_FROM_FIRST: ("three steps from the first end", 1e5, 3),
    Sum.FIVE_STEPS_FROM_FIRST: ("five steps from the first end", 1e8, 5),
    Sum.THREE_STEPS_FROM_SECOND: ("three steps from the second end", 1e5, 3),
    Sum.FIVE_STEPS_FROM_SECOND: ("five steps from the second end", 1e8, 5),
    Sum.FOUR_STEPS: ("four steps", 1e5, 3),
    Sum.SIX_STEPS: ("six steps", 1e8, 5),
    Sum.EIGHT_STEPS: ("eight steps", 1e8, 5),
}
_SUM_NAMES, _SCALE, _SHRINK = zip(*(_SUMS[total] for total in Sum), strict=True)
PAIR_LEGEND = (*_SUM_NAMES, "first end's share in common", "second end's share in common", "likeness")
_REACH_GAIN = (4, 8, 8, 12) * 2  # means of unit vectors are short


def pair_planes(
    xp: ModuleType, tables: PairTables, first: Any, second: Any, shared: Any, reach: Any, sums: Any
) -> Any:
    """`PAIR_PLANES`, as `[pairs, planes, cells]`, from what `overlaps` gave. `xp` is numpy or torch."""
    count, like = len(first), {"dtype": xp.float32, "device": sums.device}
    scale, shrink = xp.asarray([_SCALE, _SHRINK], **like)
    gain = xp.asarray([gain for gain in _REACH_GAIN for _ in range(SIZE)], **like)
    planes = xp.zeros((count, len(PAIR_PLANES), SIZE * SIZE), **like)
    shared_plane, reach_plane, legend = (planes[:, plane] for plane in range(len(PAIR_PLANES)))
    shared_plane[:] = xp.log(shared + 1).reshape(count, SIZE * SIZE)
    reach_plane[:] = reach.reshape(count, SIZE * SIZE) * gain
    common, cell = sums[:, Sum.COMMON_NEIGHBOURS], PAIR_LEGEND.index
    legend[:, : len(Sum)] = xp.log(sums * scale + 1) / shrink
    legend[:, cell("first end's share in common")] = 4 * xp.sqrt(common / tables.degree[first])
    legend[:, cell("second end's share in common")] = 2 * xp.sqrt(common / tables.degree[second])
    legend[:, cell("likeness")] = reach_plane[:, SIZE - 1]  # the ends' own vectors, in full detail
    return planes
