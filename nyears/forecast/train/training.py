"""Train twice: on the earlier windows, to test on the last one; then on all of them, to forecast."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from sklearn.metrics import roc_auc_score

from nyears.common.errors import NYearsError
from nyears.common.progress import note, progress
from nyears.common.threads import ordered_map, single_threaded_blas, thread_count
from nyears.forecast.model.calibration import Calibration, calibrate
from nyears.forecast.model.config import ForecastConfig
from nyears.forecast.model.networks import Network, check_network
from nyears.forecast.model.origin import TrainingGraph
from nyears.forecast.model.weights import Weights
from nyears.forecast.outcome import Outcome
from nyears.forecast.sampling import TrainingPairs, training_pairs
from nyears.forecast.train.checkpoint import Checkpoint
from nyears.forecast.train.examples import Examples, Pool
from nyears.forecast.train.learner import BATCH_SIZE, pool_logits, train_network
from nyears.forecast.train.validation import MODEL, Validation, auc_table, held_out_pairs
from nyears.graph.paths import HEURISTICS
from nyears.graph.snapshot import Snapshot
from nyears.graph.temporal import TemporalGraph
from nyears.graph.time import format_date
from nyears.graph.windows import latest_window, training_cutoffs, whole_periods, window_from
from nyears.images.layouts import make_renderer
from nyears.images.node_ids import pixel_names
from nyears.images.renderer import Renderer

LEAST_LINKS = 5
VARIED_WINDOWS = 9
PAIRS_IN_MEMORY = 50_000_000


@dataclass
class History:
    """A graph's examples, latest window first."""

    windows: list[Examples] = field(default_factory=list)
    earlier: list[Examples] = field(default_factory=list)  # with no label from the last window
    tests: dict[str, Examples] = field(default_factory=dict)  # the last window's pairs, by population
    validation: Validation | None = None  # the heuristics on those pairs
    pixels: pa.Array | None = None


def draw_history(graph: TemporalGraph, config: ForecastConfig, *, validate: bool = True) -> History:
    """Sample and draw pairs at many cutoffs. A window that would pass the end of the data is cut short."""
    horizon = whole_periods(graph, config.horizon_seconds)
    last = latest_window(graph, horizon) if validate else None
    history = History(pixels=pixel_names(Snapshot(graph)) if config.image.layout == "node_ids" else None)

    def examples(renderer: Renderer, end: int) -> Iterator[Examples]:
        if window := window_from(graph, horizon, renderer.snapshot.cutoff, end):
            outcome = Outcome(renderer.snapshot, window.end, config.min_events)
            rng = np.random.default_rng([config.seed, graph.end - window.cutoff, graph.end - window.end])
            drawn = Examples(
                renderer, outcome, training_pairs(outcome, renderer, config.training.pairs_per_cutoff, rng)
            )
            if drawn.link_count and not drawn.label.all():
                yield drawn

    def draw(cutoff: int) -> tuple[list[Examples], list[Examples]]:
        renderer = make_renderer(Snapshot(graph, cutoff), horizon, config.image, history.pixels)
        drawn = list(examples(renderer, graph.end))
        if last is None:
            return drawn, []
        if cutoff == last.cutoff:
            _draw_tests(history, renderer, last.end, config)
        whole, early = (window_from(graph, horizon, cutoff, end) for end in (graph.end, last.cutoff))
        return drawn, drawn if whole == early else list(examples(renderer, last.cutoff))

    cutoffs = training_cutoffs(graph, horizon, config.training.cutoffs)
    if last and last.cutoff not in cutoffs:
        cutoffs = sorted([*cutoffs, last.cutoff], reverse=True)
    # A snapshot on each thread is quickest, where there is room for them all.
    each = ordered_map if graph.pair_count * thread_count() <= PAIRS_IN_MEMORY else map
    with single_threaded_blas():
        for windows, earlier in progress("Drawing", each(draw, cutoffs), total=len(cutoffs), unit="cutoffs"):
            history.windows += windows
            history.earlier += earlier
    if not _can_teach(history.windows):
        raise NYearsError(
            f"there are too few new links to learn from: in no window of {config.horizon} do {LEAST_LINKS} "
            "pairs of known nodes link for the first time while others stay unlinked"
        )
    return history


def _can_teach(windows: list[Examples]) -> bool:
    return any(window.link_count >= LEAST_LINKS for window in windows)


def _draw_tests(history: History, renderer: Renderer, end: int, config: ForecastConfig) -> None:
    snapshot = renderer.snapshot
    outcome = Outcome(snapshot, end, config.min_events)
    populations = held_out_pairs(outcome, config.training.test_pairs, np.random.default_rng(config.seed))
    for name, (a, b, label) in populations.items():
        pairs = TrainingPairs(a, b, label, np.zeros(len(a), np.float32), np.zeros(len(a), np.uint8))
        history.tests[name] = Examples(renderer, outcome, pairs)
    if populations:
        methods = {name: partial(heuristic, snapshot) for name, heuristic in HEURISTICS.items()}
        history.validation = Validation(
            as_of=format_date(snapshot.cutoff - 1),
            until=format_date(outcome.end - 1),
            links={name: int(pairs.label.sum()) for name, pairs in populations.items()},
            auc=auc_table(populations, methods),
        )


def sample_count(windows: list[Examples], config: ForecastConfig) -> int:
    """How many pairs to show. It grows slowly with the links, as long training memorises single nodes.

    With few windows, as in a graph dated by year, that happens sooner.
    """
    links = sum(window.link_count for window in windows)
    variety = min(len(windows) / VARIED_WINDOWS, 1)
    return config.training.samples or int(np.clip(1500 * np.sqrt(links) * variety, 25_000, 2_000_000))


def train(
    graph: TemporalGraph,
    config: ForecastConfig,
    device: str,
    *,
    validate: bool,
    checkpoint: str | Path | None,
) -> tuple[Weights, Validation | None]:
    check_network(config)
    history = draw_history(graph, config, validate=validate)
    saved = Checkpoint(checkpoint, graph, config) if checkpoint else None
    validation = _validate(history, config, device, saved) if validate else None
    history.earlier, history.tests = [], {}
    network = train_network(
        Pool(history.windows, device), sample_count(history.windows, config), config, checkpoint=saved
    )
    calibration = calibrate_on(network, history.windows, config, device)
    learned_from = TrainingGraph.of(graph)
    return Weights(
        config, history.windows[0].shape, network.arrays(), calibration, learned_from, history.pixels
    ), validation


def calibrate_on(
    network: Network, windows: list[Examples], config: ForecastConfig, device: str
) -> Calibration:
    """Set the newcomers' base rates from the latest whole window."""
    window = max(windows, key=lambda window: round(window.share_of_horizon, 1))
    logits = pool_logits(network, Pool([window], device), config.training.batch_size or BATCH_SIZE)
    return calibrate(logits, window.label, window.offset, window.newcomers)


def _validate(
    history: History, config: ForecastConfig, device: str, saved: Checkpoint | None
) -> Validation | None:
    if history.validation is None or not _can_teach(history.earlier):
        note("Note: there is no out-of-time test, as the last window or those before it lack new links")
        return None
    if saved and "auc" in saved.facts:
        figures = saved.facts["auc"]
    else:
        tests = {name: Pool([examples], device) for name, examples in history.tests.items()}
        network = train_network(
            Pool(history.earlier, device),
            sample_count(history.earlier, config) // 2,
            config,
            stage="Training on the past",
            watched=next(iter(tests.values())),
            checkpoint=saved,
        )
        figures = {
            name: float(
                roc_auc_score(
                    history.tests[name].label,
                    pool_logits(network, pool, config.training.batch_size or BATCH_SIZE),
                )
            )
            for name, pool in tests.items()
        }
        if saved:
            saved.facts["auc"] = figures
    return history.validation._replace(auc={MODEL: figures, **history.validation.auc})
