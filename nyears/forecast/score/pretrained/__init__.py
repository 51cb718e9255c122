"""The bundled model: a model folder trained across graphs, and its calibration on a user's graph."""

from pathlib import Path

import numpy as np

from nyears.common.progress import note
from nyears.forecast.model.calibration import Calibration, calibrate_curve
from nyears.forecast.model.weights import Weights
from nyears.forecast.outcome import Outcome
from nyears.forecast.sampling import training_pairs
from nyears.graph.snapshot import Snapshot
from nyears.graph.temporal import TemporalGraph
from nyears.graph.time import format_date
from nyears.graph.windows import latest_window
from nyears.images.timeline import TimelineRenderer

PRETRAINED = Path(__file__).parent / "model"
HORIZONS_NEEDED, LINKS_NEEDED, PAIRS = 1.25, 20, 40_000


def recalibrate(weights: Weights, graph: TemporalGraph, horizon: float, device: str) -> Calibration:
    """Fit the probabilities to the graph's last window or, with a note, keep those of the training graphs."""
    if graph.end - graph.start >= HORIZONS_NEEDED * horizon and (window := latest_window(graph, horizon)):
        snapshot = Snapshot(graph, window.cutoff)
        outcome = Outcome(snapshot, window.end)
        if outcome.known_links.shape[1] >= LINKS_NEEDED:
            renderer = TimelineRenderer(snapshot, horizon)
            a, b, label, offset, newcomers = training_pairs(
                outcome, renderer, PAIRS, np.random.default_rng(0)
            )
            logits = weights.engine(renderer, device)(*renderer.order(a, b))
            note(f"Pretrained model, calibrated on this graph's links after {format_date(window.cutoff - 1)}")
            return calibrate_curve(logits, label, offset + outcome.log_base_rate, newcomers)
    note(
        "Note: this history is too short, or has too few new links, to calibrate the pretrained model; "
        "use its probabilities as a ranking only"
    )
    return weights.calibration
