"""An image's planes as a grid of labelled heat maps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from nyears.images.renderer import Plane

COLUMNS = 5


def draw_planes(
    axes: Axes, image: np.ndarray, planes: Sequence[Plane], *, detail: bool = True, **imshow: Any
) -> list[Axes]:
    """Fill `axes` with one panel for each plane. Without `detail`, the panels have names but no axes."""
    axes.set_axis_off()
    columns = min(len(planes), COLUMNS)
    rows = -(-len(planes) // columns)
    left, bottom, size = (0.27, 0.24, 0.66) if detail and planes[0].rows else (0.04, 0.02, 0.76)
    panels = []
    for index, (values, plane) in enumerate(zip(image, planes, strict=True)):
        row, column = divmod(index, columns)
        box = (column + left) / columns, (rows - row - 1 + bottom) / rows, size / columns, size / rows
        panel = axes.inset_axes(box)
        limit = float(np.abs(values).max()) or 1
        colours = {"cmap": "RdBu", "vmin": -limit, "vmax": limit, "interpolation": "nearest"}
        panel.imshow(values, **colours | imshow)
        panel.set_title(
            plane.name if detail else plane.name.replace(": ", ":\n"), fontsize=9 if detail else 7, pad=3
        )
        panel.set(xticks=[], yticks=[])
        if detail:
            panel.set_yticks(range(len(plane.row_labels)), plane.row_labels, fontsize=6)
            panel.set_xticks(range(len(plane.column_labels)), plane.column_labels, fontsize=6, rotation=90)
            panel.set_ylabel(plane.rows, fontsize=7, labelpad=1)
            panel.set_xlabel(plane.columns, fontsize=7, labelpad=1)
            panel.tick_params(length=0)
        panels.append(panel)
    return panels
