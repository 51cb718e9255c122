"""What each plane and cell of an image is called, with ages in real time instead of horizons."""

import re
from fractions import Fraction

import numpy as np

from nyears.graph.time import format_horizon
from nyears.images.axes import AGE_EDGES, AGE_LABELS
from nyears.images.between import PAIR_LEGEND
from nyears.images.ends import END_LEGEND
from nyears.images.node_ids import NodeIdRenderer
from nyears.images.plot import owner_of, title_of
from nyears.images.renderer import Plane, Renderer


def dated_planes(renderer: Renderer) -> tuple[Plane, ...]:
    spans = [_span(edge, renderer.horizon) for edge in AGE_EDGES]
    ages = (*(f"<{span}" for span in spans), f"{spans[-1]}+")
    return tuple(
        plane._replace(
            rows=plane.rows.removesuffix(" (horizons)"),
            row_labels=ages if plane.row_labels == AGE_LABELS else plane.row_labels,
            column_labels=ages if plane.column_labels == AGE_LABELS else plane.column_labels,
        )
        for plane in renderer.planes
    )


def cell_names(renderer: Renderer) -> np.ndarray:
    """`[channels, cells]`. A cell that holds nothing has the empty name."""
    channels, rows, columns = renderer.shape
    names = np.full((channels, rows * columns), "", object)
    for channel, plane in enumerate(dated_planes(renderer)):
        if isinstance(renderer, NodeIdRenderer):
            cells = [f"closeness to {name}" for name in renderer.pixels.to_pylist()]
        elif title_of(plane) == "legend":
            legend = PAIR_LEGEND if owner_of(plane) == "pair" else END_LEGEND
            cells = [_with_real_decay(name, renderer.horizon) for name in legend]
        else:
            cells = [
                f"{title_of(plane)} ({plane.rows} {row}, {plane.columns} {column})"
                for row in _filled(plane.row_labels)
                for column in _filled(plane.column_labels)
            ]
        names[channel, : len(cells)] = cells
    return names


def _span(horizons: float, horizon: float) -> str:
    return format_horizon(1.002 * horizons * horizon)  # so that 365 days read as a year


def _with_real_decay(name: str, horizon: float) -> str:
    return re.sub(
        r", (\d+(?:/\d+)?)$", lambda decay: f", past ~{_span(float(Fraction(decay[1])), horizon)}", name
    )


def _filled(labels: tuple[str, ...]) -> list[str]:
    return [label or f"{place + 1} of {len(labels)}" for place, label in enumerate(labels)]
