"""Score a space's pairs, all of them or a shortlist, in blocks."""

from collections.abc import Callable

import numpy as np
from tqdm import tqdm

from nyears.forecast.discover.leaders import Leaders
from nyears.forecast.discover.space import NOBODY, Space

BLOCK = 1 << 21  # pairs handed to the model at once
Merit = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Search:
    """Fills `leaders` with the pairs of highest `merit`, and counts the pairs that it scored."""

    def __init__(self, merit: Merit, leaders: Leaders, bar: tqdm) -> None:
        self.merit, self.leaders, self.bar, self.scored = merit, leaders, bar, 0

    def everything(self, space: Space, rank: np.ndarray) -> None:
        once = None if self.leaders.per_node else rank
        self._rows(space.sources, len(space.targets), lambda sources: space.all_partners(sources, once))

    def _rows(self, sources: np.ndarray, width: int, propose: Callable[[np.ndarray], np.ndarray]) -> None:
        step = max(BLOCK // width, 1)
        for start in range(0, len(sources), step):
            block = sources[start : start + step]
            partners = propose(block)
            filled = partners != NOBODY
            merit = np.full(partners.shape, -np.inf, np.float32)
            if count := int(np.count_nonzero(filled)):
                merit[filled] = self.merit(np.repeat(block, filled.sum(1)), partners[filled])
            self.leaders.add(block, partners, merit)
            self.scored += count
            self.bar.update(count)
