"""Score a space's pairs, all of them or a shortlist, in blocks."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from nyears.common.progress import progress
from nyears.forecast.calibration import sigmoid
from nyears.forecast.discover.candidates import Routes, best_partners, make_routes
from nyears.forecast.discover.leaders import Leaders
from nyears.forecast.discover.popularity import Popularity
from nyears.forecast.discover.shortlist import fit_cheap_score
from nyears.forecast.discover.space import NOBODY, Space
from nyears.forecast.scorer import Scorer
from nyears.images.timeline import TimelineRenderer

BLOCK = 1 << 21  # pairs handed to the model at once
LEAST_DEPTH = 8
GROWTH = 4  # each round of a shortlist has this many times fewer sources, and more partners for each


class Search:
    """Fills `leaders` with the pairs of highest merit. `samples` pairs go to each fit of a cheap score."""

    def __init__(
        self, scorer: Scorer, leaders: Leaders, *, surprising: bool, samples: int, total: int
    ) -> None:
        self.scorer, self.leaders, self.surprising, self.samples = scorer, leaders, surprising, samples
        self.scored, self.bar = 0, progress("Searching", total=total, unit="pairs")

    @cached_property
    def timeline(self) -> TimelineRenderer:
        """The source of cheap scores, whichever layout the model reads."""
        renderer = self.scorer.renderer
        if isinstance(renderer, TimelineRenderer):
            return renderer
        return TimelineRenderer(renderer.snapshot, renderer.horizon)

    @cached_property
    def popularity(self) -> Popularity:
        return Popularity(self.scorer, self.timeline, self.samples)

    @cached_property
    def routes(self) -> Routes:
        return make_routes(self.timeline)

    def merit(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Log-odds, or the log of the probability over what popularity predicts."""
        self.scored += len(a)
        self.bar.update(len(a))
        log_odds = self.scorer.log_odds(a, b)
        return np.log(sigmoid(log_odds) / self.popularity.expected(a, b)) if self.surprising else log_odds

    def everything(self, space: Space) -> None:
        once = None if self.leaders.per_node else self.scorer.renderer.rank
        self._rows(space.sources, len(space.targets), lambda sources: space.all_partners(sources, once))

    def shortlist_for_each(self, space: Space, depth: int) -> None:
        self._searcher(space)(space.sources, depth)

    def shortlist_overall(self, space: Space, budget: int) -> None:
        """A few partners for every source, then more and more for those whose partners scored best."""
        search, breadth = self._searcher(space), len(space.targets)
        rounds = 1 + np.ceil(np.log(max(breadth / (2 * LEAST_DEPTH), 1)) / np.log(GROWTH))
        each = max(int(budget / rounds), LEAST_DEPTH)
        sources = space.sources[np.argsort(-self.popularity.of_node[space.sources], kind="stable")]
        sources = sources[: each // LEAST_DEPTH]
        while len(sources):
            depth = min(each // len(sources), breadth)
            promise = search(sources, depth)
            sources = sources[
                np.argsort(-promise, kind="stable")[: (depth < breadth) * len(sources) // GROWTH]
            ]

    def _searcher(self, space: Space) -> Callable[[np.ndarray, int], np.ndarray]:
        score = fit_cheap_score(space, self.merit, self.routes, self.popularity, self.samples)
        return lambda sources, depth: self._rows(
            sources, depth, lambda block: best_partners(self.routes, score, block, depth)[0]
        )

    def _rows(
        self, sources: np.ndarray, width: int, propose: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Score the partners that `propose` gives each source, and return each source's best merit."""
        step, best = max(BLOCK // width, 1), np.empty(len(sources), np.float32)
        for start in range(0, len(sources), step):
            block = sources[start : start + step]
            partners = propose(block)
            filled = partners != NOBODY
            merit = np.full(partners.shape, -np.inf, np.float32)
            if filled.any():
                merit[filled] = self.merit(np.repeat(block, filled.sum(1)), partners[filled])
            self.leaders.add(block, partners, merit)
            best[start : start + step] = merit.max(1)
        return best
